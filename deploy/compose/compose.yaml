# An agent whose only neighbour is the gateway. See docs/deploy.md.
name: exeat

services:
  gateway:
    build: {context: ../.., dockerfile: deploy/Containerfile}
    command: [exeat-start, coder]
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # It is on both networks, and would inherit forwarding from the host.
    sysctls: {net.ipv4.ip_forward: "0"}
    networks:
      inside: {ipv4_address: 172.30.1.2}
      outside: {}
    volumes:
      - ./exeat.yaml:/etc/exeat/exeat.yaml:ro
      - home:/var/lib/exeat
      - shared:/mnt/exeat
    healthcheck:
      test: [CMD, exeat-probe, /readyz]
      interval: 5s
      timeout: 3s
      start_period: 30s
    # Longer than timeouts.drain.
    stop_grace_period: 35s

  agent:
    # Put your own here. It needs sh.
    image: docker.io/library/buildpack-deps:bookworm-scm
    entrypoint: [sh, -c, '. /mnt/exeat/env && exec "$$@"', agent]
    command: [bash]
    stdin_open: true
    tty: true
    depends_on:
      gateway: {condition: service_healthy}
    # It may be root, but may not write frames of its own.
    cap_drop: [NET_RAW]
    security_opt: ["no-new-privileges:true"]
    networks: [inside]
    # Nothing answers there. Without it, Docker's resolver may pass queries on from the host's side.
    dns: [127.0.0.1]
    environment:
      HTTPS_PROXY: &proxy http://172.30.1.2:8080
      HTTP_PROXY: *proxy
      https_proxy: *proxy
      http_proxy: *proxy
      NO_PROXY: &local localhost,127.0.0.1
      no_proxy: *local
    volumes:
      - shared:/mnt/exeat:ro

networks:
  inside:
    internal: true
    enable_ipv6: false
    # Otherwise the host has an address on this network, and its services can be reached there.
    driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}
    ipam:
      # The range keeps the gateway's address from being given to an agent.
      config: [{subnet: 172.30.1.0/24, ip_range: 172.30.1.128/25}]
  outside: {}

volumes:
  home: {}
  shared: {}
