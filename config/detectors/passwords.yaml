# Only the password is the match, so that a redacted string still says where it leads.
group: passwords
detectors:
  connection-url:
    about: Password in the URL of a database, a broker or a mail server
    # These also cover mongodb+srv://, and drivers as in postgresql+psycopg://.
    prefixes: ["postgres://", "postgresql://", "mysql://", "mariadb://", "mongodb://", "+srv://",
               "redis://", "rediss://", "amqp://", "amqps://", "mssql://", "sqlserver://",
               "oracle://", "clickhouse://", "cockroachdb://", "snowflake://", "neo4j://", "neo4j+s://",
               "nats://", "mqtt://", "mqtts://", "smtp://", "smtps://", "ldap://", "ldaps://", "ftp://",
               "+psycopg://", "+psycopg2://", "+asyncpg://", "+pyodbc://", "mysql2://"]
    form: "{userinfo:0-64}:{*userinfo:8-128}@{dotted:1-64}"
    check: password
    samples:
      - "postgres://app:{base62:32}@db.internal:5432/orders"
      - "mongodb+srv://app:{base62:32}@cluster0.{base36:5}.mongodb.net/orders"
      - "redis://:{hex:64}@10.0.0.7:6379"
  connection-string:
    about: Password in an ADO.NET, ODBC or JDBC connection string
    prefixes: [";Password=", "; Password=", ";Pwd=", ";PWD="]
    form: "{*userinfo:8-128}"
    after: userinfo
    check: password
    samples: ["Server=db.internal;User Id=app;Password={base62:32};"]
