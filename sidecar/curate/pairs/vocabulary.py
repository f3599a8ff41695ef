"""Words that mean the same, words that rule one another out, and words that tell subjects apart.

Each entry is a head, a colon and phrases, written as in `grammar`.
"""

SYNONYMS = """
    require: required mandatory need necessary compulsory
    allow: allowed permitted permit fine okay is/are/'s_ok acceptable can may feel_free feel_free_to welcome
    enable: turn/turned/turns/switched_on activated activate
    max: maximum limit cap capped ceiling at_most up_to no/not_more_than no_longer_than upper_bound
    min: minimum at_least or_newer/later/higher/above floor
    database: db
    repository: repo
    config: configuration settings cfg
    docs: documentation doc
    dependency: deps dep package packages library libraries lib libs
    directory: folder dir
    environment: env
    variable: var vars
    function: func
    application: app apps
    authentication: auth authn
    pr: prs pull/merge_request/requests mr mrs
    delete: remove purge purged erase wipe
    begin: start kick/kicks_off
    timeout: time/times/timed_out
    expire: expiry expiration ttl lifetime valid_for lasts
    retain: retention
    own: owner ownership maintainer maintains maintained responsible in_charge in_charge_of
    oncall: on_call
    write: written
    build: built
    send: sent
    deploy: deployment
    release: ship ships shipped
    reply: answer answers respond replies
    error: failure
    check: verify
    install: installation
    format: formatter
    lint: linter
    log: logger
    retry: attempts
    job: task tasks
    character: char chars
    parameter: param params argument arguments arg args
    message: msg
    lockfile: lock_file/files
    typehint: type_hint/hints/annotation/annotations
    changelog: change_log
    directly: straight direct
    postgres: postgresql pg
    mongodb: mongo
    kubernetes: k8s
    javascript: js
    typescript: ts
    node: nodejs node.js
    nextjs: next.js
    golang: in/to/with_go
    production: prod
    development: dev
    local: locally laptop laptops
    frontend: front_end
    backend: back_end
    e2e: end_to_end
    macos: mac osx
    short: brief concise terse small succinct
    long: verbose detailed lengthy large big thorough
    automatic: automatically auto automated
    manual: manually by_hand
    synchronous: synchronously sync
    asynchronous: asynchronously async
    daily: every/each/per_day once_a_day nightly every/each_night
    weekly: every/each_week once_a_week
    monthly: every/each_month once_a_month
    hourly: every/each_hour once_an_hour
    yearly: annually annual every/each_year once_a_year
    biweekly: fortnightly every_other_week
    snakecase: snake_case
    camelcase: camel_case
    pascalcase: pascal_case
    kebabcase: kebab_case
    uppercase: upper_case
    lowercase: lower_case
    gcp: google_cloud
    readonly: read_only
    """

# A thing has one of each family at a time.
FAMILIES = """
    store: postgres mysql mariadb sqlite mongodb dynamodb cassandra redis valkey memcached cockroachdb oracle
        sql_server mssql couchdb firestore spanner aurora supabase planetscale neo4j etcd clickhouse
        snowflake bigquery redshift duckdb timescaledb influxdb elasticsearch opensearch meilisearch
        typesense algolia solr kafka redpanda rabbitmq rocketmq sqs nats pulsar kinesis pubsub activemq s3
        gcs r2 minio localstorage sessionstorage indexeddb cookie cookies pgvector pinecone qdrant weaviate
    installer: npm pnpm yarn bun
    python installer: pip pipenv poetry uv conda mamba pdm hatch
    test runner: jest vitest mocha jasmine karma ava pytest unittest nose rspec minitest junit testng xunit
        nunit
    browser driver: cypress playwright selenium puppeteer webdriverio
    formatter: black ruff yapf autopep8 prettier biome dprint gofmt gofumpt
    linter: flake8 pylint ruff eslint tslint biome oxlint
    type checker: mypy pyright pyre
    bundler: webpack vite esbuild rollup parcel turbopack rspack swc babel gulp
    builder: maven gradle bazel cmake meson sbt makefile justfile turborepo nx lerna
    view library: react vue svelte angular solidjs preact htmx jquery ember nextjs nuxt remix astro gatsby
        sveltekit swiftui uikit flutter react_native jetpack_compose electron tauri
    state library: redux zustand mobx pinia vuex jotai recoil
    styling: tailwind bootstrap sass scss styled_components css_modules emotion mui antd chakra shadcn
    date library: moment moment.js dayjs date_fns luxon
    http client: axios httpx aiohttp urllib ky okhttp
    validator: zod yup joi valibot pydantic marshmallow dataclass dataclasses attrs msgspec
    web framework: express fastify nestjs hono koa django flask fastapi rails sinatra laravel symfony spring
        quarkus gin actix axum
    orm: prisma drizzle typeorm sequelize knex kysely sqlalchemy peewee hibernate jooq mybatis gorm sqlc
        sqlx diesel
    migrator: alembic flyway liquibase goose
    job runner: celery sidekiq resque rq dramatiq bullmq airflow dagster prefect temporal cron
    frames: pandas polars spark dask
    learning: pytorch tensorflow jax keras
    container: docker podman
    provisioner: terraform opentofu pulumi cloudformation cdk ansible puppet chef helm kustomize
    proxy: nginx caddy traefik haproxy envoy apache
    server: gunicorn uvicorn uwsgi hypercorn puma unicorn tomcat jetty
    host: aws gcp azure vercel netlify heroku cloudflare fly.io digitalocean hetzner railway ec2 ecs eks gke
        fargate lambda cloud_run kubernetes nomad github_pages cloudfront fastly akamai
    ci: github_actions gitlab_ci jenkins circleci travis buildkite teamcity drone
    forge: github gitlab bitbucket gitea gerrit
    tracker: jira linear trello asana youtrack github_issues
    wiki: confluence notion google_docs
    chat: slack discord mattermost microsoft_teams
    monitor: sentry rollbar bugsnag datadog new_relic honeycomb prometheus splunk loki cloudwatch
    pager: pagerduty opsgenie
    payments: stripe braintree adyen paypal paddle
    mailer: sendgrid mailgun postmark ses resend mailchimp
    identity: auth0 keycloak okta cognito clerk firebase
    secrets: vault 1password doppler sops secrets_manager parameter_store
    site generator: sphinx mkdocs docusaurus hugo jekyll vitepress
    logger: structlog loguru winston pino logrus zap slog log4j logback
    updater: dependabot renovate
    editor: vim neovim emacs vscode vs_code intellij zed helix
    shell: bash zsh fish powershell
    image: alpine debian ubuntu distroless centos fedora
    protocol: rest graphql grpc trpc soap websocket websockets sse polling mqtt
    transport: http https tcp udp
    format: json yaml toml xml csv protobuf avro parquet msgpack ini markdown rst
    picture: png jpeg webp avif svg
    compression: gzip zstd brotli lz4 snappy
    hash: bcrypt scrypt argon2 argon2id pbkdf2 md5 sha1 sha256 sha512
    signature: hs256 rs256 es256 rsa ed25519
    encoding: utf8 utf-8 utf-16 latin-1 ascii gbk
    key: uuid uuids uuidv4 uuidv7 ulid ulids integer integers bigint serial float floats decimal
    licence: mit gpl agpl lgpl bsd mpl apache
    case: snakecase camelcase pascalcase kebabcase uppercase lowercase title_case sentence_case
    indent: tab tabs space spaces
    quote: single double
    line ending: lf crlf
    merging: squash rebase merge_commit/commits
    branch: main master trunk develop
    zone: utc local_time pst est cet gmt
    day: monday tuesday wednesday thursday friday saturday sunday
    frequency: hourly daily weekly biweekly monthly quarterly yearly
    unit: seconds milliseconds microseconds cents dollars
    tongue: english german french spanish chinese japanese portuguese korean italian dutch russian
    spelling: british american
    colour: red green blue yellow orange purple teal grey gray white pink
    theme: dark light
    level: trace debug info warn warning
    verb: post patch
    paging: cursor offset keyset
    truth: true false
    length: short long
    trigger: automatic manual
    timing: synchronous asynchronous
    visibility: public private internal
    order: ascending descending
    recency: newest oldest
    side: left right
    end: top bottom
    path style: absolute relative
    loading: lazy lazily eager eagerly
    locking: optimistic pessimistic
    deletion: soft hard
    layout: monorepo polyrepo monolith microservices
    export: default_export/exports named_export/exports
    tense: imperative past_tense present_tense
    number: singular plural
    tone: formal casual informal
    opting: opt_in opt_out
    access: readonly writable read_write
    speed: fast slow
    """

# Each of a family can have its own rule.
SCOPES = """
    environment: production staging development local ci qa sandbox preview canary uat test_environment
    platform: ios android windows linux macos web mobile desktop chrome firefox safari
    tier: frontend backend client worker admin cli gateway sdk
    test: unit integration e2e smoke
    language: python javascript typescript golang rust java kotlin swift ruby php scala elixir c c++ c# sql
        css html
    plan: free paid pro premium enterprise trial
    bound: min max
    direction: inbound outbound incoming outgoing
    rank: primary secondary replica
    age: legacy old
    market: eu europe usa uk asia china apac
    """
