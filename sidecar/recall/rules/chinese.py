"""Putting the few Chinese words that rules are made of into English, so that one grammar reads both.

Whatever else a sentence says stays in Chinese, and so counts as not understood.
"""

import re

_USE = "(?:使用|采用|用(?![户于来例法]))"
_RUN = "(?:运行|执行|调用|跑|敲)"
_NEVER = "(?:不要|不准|不许|不得|不允许|不可以|不能|不应该?|禁止|严禁|切勿|请勿|(?<![特区分类级识性])别)"
_NAME = r"[A-Za-z§][\w./-]*"
_PUSH = "(?:推送|推|push)(?:代码)?"
_FORCE_PUSH = r"(?:强制\s*(?:推送|push)|强推|force[ -]push)(?:代码)?"
_MY_WORD = "(?:我的?)?(?:明确)?(?:同意|允许|确认|许可|批准|要求)"

_GLOSSES = [
    (re.compile(pattern, re.ASCII), gloss)
    for pattern, gloss in (
        ("[。！]", ". "),
        ("？|[吗呢](?=\\W|$)", "? "),
        ("，", ", "),
        ("；", "; "),
        ("：", ": "),
        ("（", " ("),
        ("）", ") "),
        ("我们(?:项目)?不再?使?用|不再使?用|禁用", " never use "),
        (
            "在?(?:这个|本|此|该|我们的?|所有|整个|任何)(?:项目|仓库|代码库|工程)[里中]?|在?这里|项目[里中]",
            " ",
        ),
        (f"(?:未经|没有?(?:经过|得到)?){_MY_WORD}(?:之?前)?|除非{_MY_WORD}", " "),
        (
            "从现在[起开]始?|(?:任何|无论什么)(?:时候|情况下)|以后|今后|永远|绝对|千万|务必|一定|记住|记得|注意",
            " ",
        ),
        ("(?:包|依赖)管理(?:器|工具)?|(?:来?安装|装|管理)(?:依赖|包)(?:时|的时候)?", " "),
        ("(?:擅自|私自|自己|自动|手动|随便)|命令|参数|选项|重要|规则|约定", " "),
        (
            rf"(?:往|向|给|对)\s*+({_NAME})\s*+(?:分支)?上?\s*+(?:直接)?\s*+({_FORCE_PUSH}|{_PUSH})",
            r" \2 到 \1 ",
        ),
        (rf"{_FORCE_PUSH}\s*(?:到|至)", " force push to "),
        (rf"{_FORCE_PUSH}", " force push "),
        (rf"{_PUSH}\s*(?:到|至)", " push to "),
        ("推送(?:代码)?", " push "),
        ("提交(?:代码)?", " commit "),
        ("主分支", " main or master "),
        ("分支上?", " "),
        (
            "是?(?:被?禁止|不允许)(?:使用|运行|执行|的)?(?=\\s*(?:[,.;]|$))|(?:不要|别|不准|不许)再?使?用了?(?=\\s*(?:[,.;]|$))",
            " is banned ",
        ),
        (f"{_NEVER}再?", " never "),
        ("而不是|而非|来?(?:代替|替代|取代)", " instead of "),
        ("不使?用(?=\\s*[A-Za-z§-])", " not "),
        ("(?:改|换|切换?|迁移)(?:回到?|用|成|到|为)了?", " switched to "),
        (f"(?:只能|只准|只许|只允许|只|仅|一律|统一|必须|始终|总是)都?{_USE}", " only use "),
        ("可以|允许", " can "),
        (_USE, " use "),
        (_RUN, " run "),
        ("加上?|带上?", " add "),
        ("直接", " directly "),
        ("或者|或|和|以及|、", " or "),
        ("因为|否则|不然|来?[跳绕]过|(?<![A-Za-z])会(?=\\S)", " because "),
        ("除了|除非|除外", ", except "),
        (
            "(?:^|(?<=[\\s,.;]))(?:我们|咱们|现在|已经|所以|请|都|也|你|要)+|[了吧啊哦](?=\\s*(?:[,.;]|$))",
            " ",
        ),
    )
]
_HAN = re.compile("[\u4e00-\u9fff]+")


def glossed(text: str) -> str:
    if not _HAN.search(text):
        return text
    for pattern, gloss in _GLOSSES:
        text = pattern.sub(gloss, text)
    return _HAN.sub(r" \g<0> ", text)
