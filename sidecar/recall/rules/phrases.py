"""The English that rules are made of, around the commands that they name."""

import re


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_PROJECT = (
    r"(?:(?:this|the|our|my|any|all|every)(?: of)?(?: my| our| whole| entire)? "
    r"(?:project|repo|repository|codebase|monorepo|workspace|machine|team)s?)"
)
_EVERYWHERE = (
    rf"(?:in|on|for|across|throughout|within|inside) {_PROJECT}|(?:around |in )?here|anywhere|everywhere"
    r"|from now on|going forward|in (?:the )?future|(?<!for )(?<!right )now|again|ever|please|pls|period"
    r"|under (?:any|no) circumstances?|no matter what|at all(?: times| costs)?|for (?:any|every)thing"
    r"|for any reason|(?:to|on) any branch"
)
# The guard turns a command back once, which is how the agent comes to ask.
_UNASKED = (
    r"without (?:first )?(?:asking|checking with|consulting|telling|confirming with|being (?:asked|told))"
    r"(?: me| us| to)?(?: for permission)?(?: first)?"
    r"|without (?:my |our |the user's )?(?:explicit |express |prior )?"
    r"(?:permission|approval|confirmation|consent|ok|okay|say-so|go-ahead|sign-off)(?: first)?"
    r"|unless (?:i|we|the user) (?:explicitly |specifically )?(?:say|ask|tell|approve|confirm|request)s?"
    r"(?: so| you| it| for it)?(?: to)?|unless (?:explicitly )?(?:asked|told|instructed|requested)(?: to)?"
)

INSISTENCE = _pattern(rf"{_UNASKED}|yourself|on your own|automatically")
OPENING = _pattern(
    rf"^(?:(?:{_EVERYWHERE}|and|but|so|also|then|ok|okay|oh|hey|btw|fyi|actually|seriously|absolutely|yes"
    r"|yeah|thanks|remember(?: that| to| this)?|(?:quick |side )?(?:note(?: that)?|reminder)|important"
    r"|critical|warning|(?:hard |house |project |team |new |one |ground )?(?:rule|convention)s?|policy"
    r"|one (?:more )?thing|by the way|for the (?:record|last time)|as a rule|keep in mind(?: that)?|heads up"
    r"|(?:as |like )?i(?:'ve)? (?:already )?(?:said|told you)(?: to)?|whatever you do|make sure(?: to| you)?"
    r"|(?:the |our )?package manager(?: is)?|just(?= use| don| never)|(?:no|git|tooling)(?=$))(?: |$))+"
)
EMPHASIS = _pattern(
    rf"(?:^| )(?:{_EVERYWHERE}|{_UNASKED}|always|any ?more|any longer|directly|manually|by hand|locally"
    r"|yourself|on your own|automatically|either|too|instead|only|exclusively|though|for me|etc"
    r"|or (?:anything|similar)(?: else)?)(?= |$)"
)
REASON = _pattern(
    r"(?:^| )(?:because|since|cause|as (?:it|they|that|we)|so that|which|it(?:'s|'ll| will| can| \w+s)"
    r"|or (?:else|you)|to (?:skip|bypass|get around|get past))(?: .*|$)"
)
LIMIT = _pattern(
    r"(?:at least |only |but |just )?(?:in|on|at|to|for|if|when|whenever|while|during|inside|within"
    r"|under|until"
    r"|till|before|after|unless|except|outside|other than|apart from|with|without|where|once|today|tonight"
    r"|right now|this (?:time|week)|temporarily|maybe|ideally|preferably|usually|generally|normally"
    r"|sometimes)\b|.*\b(?:this time|today|for now|only for)\b"
    r"|.*(?:在|如果|若|当|对于|时|里|期间|环境|目录|今天|这次|尽量|最好|之前)"
)
EXCEPTION = _pattern(
    r"except\b|unless|.*\b(?:(?:the|one|only) exception|only for|(?:is|are|it's|that's) (?:fine|ok|okay))\b"
)
HEARSAY = _pattern(r"\b(?:said|says?|used to|old|outdated|obsolete|example|e\.g)\b|以前|之前|说")
TURN = _pattern(
    r" (?=(?:and |but |so )?(?:not|never|no|don'?t|do not|instead of|rather than"
    r"|(?:always |only |just )?use) )"
)

_WE = (
    rf"(?:(?:we|you|i|{_PROJECT}|agents?|let's)(?:'re|'ve|'ll| are| have| has| is| will)? )?"
    r"(?:all |now |also )?"
)
_VERB = (
    r"(?P<verb>(?:install|manage|add|format|lint|run) (?P<what>(?:\w+ ){0,2})(?:with|via|through|using) "
    r"|(?:use|uses|using|with|pass|passing|add|do|touch|(?P<run>run|running|execute|call|invoke|type))"
    r"(?: or (?:use|run|suggest))? )"
)
NEVER = _pattern(
    r"(?:(?:(?:we|you|agents?) )?(?:(?:should |must |will )?never|don'?t|do not|must not|mustn't|should not"
    r"|shouldn't|may not|no longer|stop|quit)|(?:i|we) (?:don'?t|do not|never) (?:ever )?want (?:you )?to"
    r"(?: see)?|you(?:'re| are) (?:not allowed|forbidden) to|under no circumstances?(?: should you)?"
    rf"|not to|no(?: more)?) (?:ever |directly |manually |automatically )*{_VERB}?"
)
NOT = _pattern(rf"(?:not|instead of|rather than|in place of) {_VERB}?")
ONLY = _pattern(
    rf"{_WE}(?:(?:must |should )?(?:only(?: ever)?|always(?: want)?|exclusively)|must(?= use)"
    rf"|uses? only) {_VERB}?"
)
USE = _pattern(
    rf"{_WE}(?:(?:can|may|should|must|feel free to|(?:it's|it is) (?:now )?(?:ok|okay|fine) to|allowed to"
    r"|(?:dependencies|packages|deps) are (?:always )?(?:installed|managed) (?:with|by)"
    r"|stick (?:to|with)|(?:back )?on|back to|(?:switch|mov|migrat|chang|revert|go|went)\w* (?:\S+ ){0,4}?to)"
    rf"(?: now)? |(?=(?:use|uses|using|run|install|manage|add|format|lint|pass) )){_VERB}?"
)
# "The docs site uses yarn", and "for the docs use yarn".
SOMEWHERE = _pattern(
    r"(?!.*(?:\b(?:not|never|no|if|when|why|nobody)|n't|to use)\b)(?:\S+ ){1,6}?"
    r"(?:use|switched to|(?P<describes>uses)) "
)
IS_BANNED = _pattern(
    r"(?:(?:is|are) (?:strictly |now )?(?:banned|forbidden|prohibited|disallowed|off[ -]limits)"
    r"|(?:is not|isn't|are not|aren't|is never) (?:allowed|permitted)"
    r"|(?:must|should) (?:not|never) be (?:used|run))(?: |$)"
)
IS_ALLOWED = _pattern(
    r"(?:is|are) (?:now |also )?(?:fine|ok|okay|allowed|permitted|back|no longer (?:banned|forbidden)"
    r"|(?:our|the) package manager)(?: |$)|can use|(?:ban|rule) (?:is lifted|no longer applies)"
    r"|(?=(?:after|whenever|as you go|often|freely)\b)"
)
