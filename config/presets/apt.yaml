about: Install Debian's and Ubuntu's packages. apt checks signatures, and uses http:// by default.
grants:
  - why: Debian's archive and its security updates.
    safe_outlet: true
    allow:
      - GET,HEAD http://deb.debian.org
      - GET,HEAD https://deb.debian.org
      - GET,HEAD http://security.debian.org
      - GET,HEAD https://security.debian.org
  - why: Ubuntu's archive, its security updates, and its packages for other processors than x86.
    safe_outlet: true
    allow:
      - GET,HEAD http://archive.ubuntu.com/ubuntu/**
      - GET,HEAD https://archive.ubuntu.com/ubuntu/**
      - GET,HEAD http://security.ubuntu.com/ubuntu/**
      - GET,HEAD https://security.ubuntu.com/ubuntu/**
      - GET,HEAD http://ports.ubuntu.com
      - GET,HEAD https://ports.ubuntu.com
