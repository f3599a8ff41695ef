"""Classes of word and forms of character, so that what the classifier learns of one holds for the rest."""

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

# Each traditional character that bears on the judgement, with its simplified form.
_PAIRS = """
    丟丢 並并 亂乱 佈布 併并 來来 係系 倉仓 個个 們们 備备 傳传 債债 傾倾 價价 優优 儲储 兒儿 內内 兩两 冊册
    冪幂 別别 刪删 則则 剛刚 創创 劃划 動动 務务 區区 卻却 厭厌 厲厉 參参 員员 問问 啓启 啟启 單单 嗎吗 嚴严
    國国 圖图 團团 執执 報报 塊块 壓压 壞坏 夠够 實实 審审 寫写 將将 對对 導导 層层 峯峰 帶带 幣币 幫帮 幹干
    幾几 庫库 廢废 張张 彈弹 後后 從从 復复 態态 慣惯 慮虑 應应 懷怀 戶户 拋抛 掛挂 採采 換换 擇择 擊击 據据
    敗败 數数 斷断 於于 時时 暫暂 書书 會会 東东 條条 棄弃 業业 構构 標标 樣样 機机 橫横 檔档 檢检 欄栏 權权
    歡欢 歸归 決决 沒没 洩泄 測测 湊凑 準准 滾滚 滿满 潤润 潰溃 為为 無无 煩烦 營营 爲为 狀状 猶犹 獨独 現现
    環环 產产 畫画 異异 當当 發发 盡尽 監监 盤盘 確确 碼码 稅税 種种 穩稳 筆笔 範范 篩筛 簡简 籤签 糾纠 約约
    紅红 級级 終终 組组 結结 絕绝 給给 統统 經经 綠绿 維维 網网 綴缀 線线 編编 緩缓 縮缩 總总 繼继 續续 羣群
    義义 習习 聯联 聲声 聽听 腳脚 臨临 臺台 舉举 舊旧 萬万 著着 蓋盖 藍蓝 處处 號号 術术 衝冲 裏里 補补 裝装
    裡里 製制 複复 見见 規规 覺觉 觸触 訂订 計计 討讨 訓训 記记 設设 許许 訴诉 評评 詢询 試试 話话 該该 認认
    語语 誤误 說说 誰谁 調调 請请 論论 講讲 謝谢 謹谨 證证 譯译 議议 護护 讀读 變变 讓让 負负 責责 費费 貼贴
    賬账 賴赖 較较 載载 輪轮 輯辑 輸输 轉转 辦办 這这 連连 週周 進进 遊游 運运 過过 遠远 遲迟 遷迁 選选 遺遗
    還还 邊边 邏逻 郵邮 釋释 鈕钮 銷销 錄录 錯错 鍵键 鍾钟 鎖锁 鏈链 鏡镜 鑑鉴 鑰钥 長长 門门 閃闪 開开 間间
    關关 隊队 隨随 險险 隱隐 雙双 雜杂 離离 雲云 頁页 頂顶 項项 順顺 須须 預预 頓顿 領领 頭头 題题 額额 顏颜
    願愿 類类 顯显 風风 餘余 駝驼 驗验 體体 麼么 點点
    """
_SIMPLIFIED = {ord(pair[0]): pair[1] for pair in _PAIRS.split()}


def simplified(text: str) -> str:
    """Of the same length, so that a place in one is a place in the other."""
    return text.translate(_SIMPLIFIED)
