"""Putting the words that shape a Chinese statement into English, so that one grammar reads both.

The rest stays in Chinese, and is compared character by character.
"""

import re
from functools import cache

from sidecar.capture.extraction.vocabulary import simplified

# The words with no gloss only look like those that have one.
_GLOSSES = """
    .: 。; ,: 、; and: 和 与 以及 或者 或 并且 但是 但 不过 而; the: 的 所有 每个 每次 这个; please: 请 了
    吧 啊 都 一律 统一 总是 始终 永远 一定 务必 记得 记住 注意 已经 已 目前 把 将 会 来 进行 一下 全部 里
    中 上 时 的时候 项目 本项目 决定 个 条 位 名 台 采取 被 还是 仍然 一直 就 再; we: 我们 我 咱们 大家;
    is: 是 为 设为 设置为 定为 等于; must: 必须 应该 应当 要 得; require: 需要 需 要求 必填; use: 使用 采用
    用 基于 走 选用; stored in: 存放在 存储在 保存在 存在 放在 放到 存到 写到 位于 写在; run: 运行 执行 跑;
    in: 在; to: 到 至; from: 从; for: 对于 用于 针对 做 作为; with: 通过; by: 由; not: 不 不要 别 不准 不许
    不得 不能 禁止 严禁 切勿 请勿 没有 没 无需 无须 避免 不是 未 不可以; no longer: 不再 弃用 废弃 放弃
    停用 移除 去掉 下线 取消 停止; instead of: 而不是 而非 代替 替代 取代; changed to: 改为 改成 改用 改到
    换成 换为 换到 换用 切换到 切换为 迁移到 迁到 迁移至 调整为 调整到 调到 升级到 升级为 升到 降到 降为
    降低到 提高到 提升到 增加到 减少到 缩短为 缩短到 延长到 延长至 变为 变成 改回 换回 移到 替换为 替换成
    改由 改在; now: 现在 以后 今后 从现在起 从现在开始 从今天起 如今 改; previously: 以前 原来 曾经 过去
    原先; also: 也 还 另外 同时 新增 此外; except: 除了 除外 例外; unless: 除非; might: 可能 也许 考虑 计划
    打算 是否 吗 试过; because: 因为 由于 否则 以免 为了 所以; if: 如果; yesterday: 昨天 上周 今天 上个月;
    prefer: 优先 更喜欢 偏好; allow: 可以 允许; enable: 开启 启用 打开; disable: 关闭 禁用 关掉; optional:
    可选 选填; only: 只 仅 只能; support: 支持; max: 最多 最大 上限 不超过 不能超过 不得超过 限制 最长;
    min: 最少 最小 至少 下限; default: 默认; production: 生产环境 线上环境 线上 生产 正式环境; staging:
    预发环境 预发 预发布环境; qa: 测试环境; development: 开发环境; local: 本地; frontend: 前端; backend:
    后端; client: 客户端; mobile: 移动端; admin: 管理后台; unit test: 单元测试 单测; integration test:
    集成测试; e2e test: 端到端测试; test: 测试; port: 端口 端口号; version: 版本; timeout: 超时 超时时间;
    expire: 过期 有效期 过期时间; size: 大小; length: 长度; retry: 重试; service: 服务; database: 数据库;
    cache: 缓存; queue: 队列; log: 日志; api: 接口; config: 配置; file: 文件; directory: 目录 文件夹;
    branch: 分支; commit: 提交; push: 推送; merge: 合并; deploy: 部署; release: 发布 发版 上线; install:
    安装; dependency: 依赖; code: 代码; comment: 注释; docs: 文档; user: 用户; module: 模块; job: 任务;
    indent: 缩进; spaces: 空格; tab: 制表符; single quote: 单引号; double quote: 双引号; write: 写 编写;
    read: 读; retain: 保留; return: 返回; owner: 负责人; owns: 负责 维护; directly: 直接; automatic: 自动;
    manual: 手动; synchronous: 同步; asynchronous: 异步; chinese: 中文; english: 英文 英语; migration:
    迁移; before: 之前 前; after: 之后 后; seconds: 秒 秒钟; milliseconds: 毫秒; minutes: 分钟; hours:
    小时; days: 天; weeks: 周; months: 个月; times: 次; daily: 每天 每日 每晚; weekly: 每周; monthly: 每月;
    #: 第; oclock: 点; fixed: 修复; monday: 周一 每周一 星期一; tuesday: 周二 每周二 星期二; wednesday:
    周三 每周三 星期三; thursday: 周四 每周四 星期四; friday: 周五 每周五 星期五; saturday: 周六 每周六
    星期六; sunday: 周日 每周日 星期日; : 用例 应用 费用 调用 作用 引用 通用 级别 区别 类别 识别 别名 不同
    中间 中心 上传 上下文 时间 时区 会话 会议 行为 重要 主要 摘要 存储 还原 未来 命名 名称 签名 域名 后台
    平台 条件 前缀 后缀 请求 申请 节点 修改 在线 得到 到期 来源 当前
"""
_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九十")} | {"两": 2}


def glossed(text: str) -> str:
    if text.isascii():
        return text
    glosses, words = _glossary()
    text = re.sub(
        "(?<![周期统唯])[一二两三四五六七八九十](?=[个次秒天条位周点]|分钟|小时)", _digit, simplified(text)
    )
    text = re.sub(r"(?<=由)\w{2,3}?(?=负责|维护)|(?<=负责人是)\w{2,3}\b", r" @\g<0> ", text)
    return words.sub(lambda word: f" {glosses[word[0]] or word[0]} ", text)


def _digit(match: re.Match[str]) -> str:
    return f" {_DIGITS[match[0]]} "


@cache
def _glossary() -> tuple[dict[str, str], re.Pattern[str]]:
    entries = (entry.split(":") for entry in _GLOSSES.split(";"))
    glosses = {word: " ".join(gloss.split()) for gloss, words in entries for word in words.split()}
    return glosses, re.compile("|".join(sorted(glosses, key=len, reverse=True)))
