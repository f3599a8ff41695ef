"""Classes of word, so that what the classifier learns of one member holds for the rest."""

_CLASSES = {
    "tool": """
        npm pnpm yarn bun deno node npx pip pipenv poetry uv conda mamba pdm hatch cargo maven gradle bazel
        cmake webpack vite esbuild rollup turborepo nx lerna babel eslint prettier biome ruff black flake8
        isort mypy pyright clippy rubocop jest vitest mocha pytest unittest rspec minitest junit testify
        cypress playwright selenium storybook
        """,
    "technology": """
        react vue svelte angular solid nextjs next.js nuxt remix astro htmx jquery redux zustand mobx pinia
        vuex rxjs tailwind bootstrap sass scss mui antd shadcn lodash underscore ramda moment dayjs date-fns
        luxon axios httpx aiohttp zod yup joi pydantic express fastify nestjs hono koa django flask fastapi
        rails laravel symfony spring phoenix gin actix axum tokio serde anyhow thiserror prisma drizzle
        typeorm sequelize knex sqlalchemy alembic hibernate jpa mybatis gorm flyway liquibase lombok jackson
        gson postgres postgresql mysql mariadb sqlite mongo mongodb dynamodb cassandra redis memcached
        elasticsearch opensearch clickhouse snowflake bigquery duckdb supabase firebase kafka rabbitmq
        rocketmq sqs nats celery sidekiq airflow dbt spark pandas polars numpy pytorch tensorflow jax
        matplotlib docker podman kubernetes k8s helm terraform pulumi ansible nginx caddy aws gcp azure
        vercel netlify heroku cloudflare s3 ec2 ecs github gitlab jenkins circleci jira sentry datadog
        grafana prometheus stripe auth0 keycloak graphql grpc trpc protobuf typescript javascript python
        java kotlin swift rust golang ruby php scala elixir dart flutter swiftui uikit electron tauri unity
        godot bash zsh powershell vim neovim emacs orm jwt yaml toml structlog loguru winston
        """,
    "widget": """
        button modal dialog dropdown sidebar navbar header footer banner tooltip toast spinner icon card
        cards tab checkbox menu page screen form chart label badge popup div input heading title logo cursor
        scrollbar font padding margin border layout animation avatar carousel placeholder row panel
        """,
    "part": """
        service services module modules backend frontend monorepo repo gateway worker workers layer pipeline
        database db infra cluster codebase architecture package packages microservices platform stack
        """,
    "construct": """
        functions classes components methods variables constants interfaces types enums imports exports
        comments docstrings tests commits branches prs migrations endpoints queries errors exceptions
        dependencies controllers handlers hooks files names strings logs secrets mocks models routes tables
        columns
        """,
    "place": "prod production staging ci main master dev develop",
}
CLASS_OF = {word: f"<{name}>" for name, words in _CLASSES.items() for word in words.split()}
