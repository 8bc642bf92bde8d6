# After central.yaml: three gateways that share a database.
replicas: 3
masterKey: {name: exeat-master, key: key}
central:
  store:
    url: postgres://exeat@db.example.com/exeat?sslmode=verify-full
    password: {name: exeat-store, key: password}
    ca: {name: exeat-store, key: ca.crt}
