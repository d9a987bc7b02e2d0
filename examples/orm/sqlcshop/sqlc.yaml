version: "2"
sql:
  - engine: postgresql
    schema: ../schema.sql
    queries: queries.sql
    gen:
      go:
        package: db
        out: db
        sql_package: pgx/v5
        omit_unused_structs: true
