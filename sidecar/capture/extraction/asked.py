"""Hearing "remember this"."""

import re

_FLAGS = re.ASCII | re.IGNORECASE
_THIS = r"(?: (?:this|that|these(?: \w+)?|the following))?(?: for (?:later|next time|the future|future \w+))?"
_ASKED = re.compile(
    r"[(*]{0,2}(?:(?:ok(?:ay)?|oh|and|also|but|so|btw|hey|just|please|pls|always|now|important|one more thing"
    r"|(?:can|could|will) you"
    r"|i (?:want|need|'d like) you to|you (?:should|must|need to))[ ,:]+){0,4}"
    r"(?:(?:remember|remeber|rember|remmeber|memori[sz]e)(?![\w'./(=-])"
    r"(?! (?:when|how|what|why|where|me|the (?:time|day)|yesterday|last|earlier|that time|is|was)\b)"
    r"|(?:keep|bear) (?:this |that )?in mind|for future reference|for the future(?=[,:])"
    r"|note (?:this )?(?:for (?:later|the future|next time|future \w+)|to self|down)"
    r"|(?:make|take) a note(?: of)?|(?:save|add|commit|store|put) (?:this |that )?(?:to"
    r"|in) (?:your )?memory(?=[:,]| that|\W*$)|(?:don['’]?t|do not|never) forget(?=[:,]| that| we| our))"
    rf"{_THIS}(?: please)?(?![\w'])"
    r"|(?:(?:另外|还有|对了|好的?|请你?|你要?|帮我|给我|麻烦|一定要?|务必|千万|以后|顺便)[，, ]?){0,3}"
    r"(?:记住(?!了|密码|我[”\"选的功]|登录|用户)|牢记|谨记|记一下|记下来?|记好了?|记着|备忘(?!录)"
    r"|记一笔)(?:这[一几两三]?[点条个件]事?|一[点件]事?|[啊哈哦])?",
    _FLAGS,
)
_AFTERWARDS = re.compile(
    r"(?:^|[,，;—-] ?)(?:(?:please|pls|so|and|just) )?(?:remember (?:this|that|it)"
    r"|keep (?:this|that) in mind)(?: for \w+(?: \w+)?)?(?: please)?\W*$"
    r"|(?:^|[,，])(?:这[个点条]|请|你|要|帮我){0,3}记(?:住|一下|下来)(?:这[一]?[点条个]"
    r"|[了啊哈哦])?[。！!]?$",
    _FLAGS,
)


def after_asking(sentence: str) -> str | None:
    """What follows an opening request to remember, which may be nothing. None if there is no request."""
    asked = _ASKED.match(sentence)
    if asked is None:
        return None
    is_question = re.search(r"(?:[?？]|[吗么没])\W*$", sentence[-8:]) is not None
    if is_question and not re.search(
        r"(?i)(?:could|will) you|can you (?:please )?\w+ (?:that|this)|帮我", asked[0]
    ):
        return None
    return sentence[asked.end() :].lstrip(" *,:;.!—–-，：。！").rstrip("?？")


def before_asking(sentence: str) -> str | None:
    """Likewise for a request at the end: "ports start at 4000, remember that"."""
    asked = _AFTERWARDS.search(sentence)
    return sentence[: asked.start()].strip() if asked and not sentence.endswith(("?", "？")) else None
