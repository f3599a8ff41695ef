"""Turns of phrase that bear on whether a sentence will still matter.

A cue has the same name in English and Chinese, so that what is learned in one language serves the other.
The classifier weighs them: retrain it after any change here.
"""

import re
from functools import cache, lru_cache

from sidecar.capture.extraction.vocabulary import simplified

# Verbs that open a piece of work, and those that as often open a rule.
WORK = (
    "add|fix|implement|create|build|refactor|rename|remove|delete|update|change|move|extract|migrate|convert|"
    "rewrite|replace|debug|investigate|look|find|search|show|list|explain|summari[sz]e|review|generate|draft|"
    "set up|setup|wire|hook up|bump|upgrade|revert|undo|clean up|split|merge|port|translate|optimi[sz]e|"
    "figure out|help|give|tell me|take a look|finish|continue|try|open|read|check|scaffold|swap|drop|speed up"
    "|simplify|walk me|get|go ahead|redo|rerun|retry|install|deploy|push|pull|rebase|start|restart|extend"
    "|expose|"
    "make(?! sure)|write (?:me|an?|the|some|up|\\w+ tests)|compare|describe|grep|trace|profile|audit|tidy|"
    "sort|turn|"
    "go through|ensure|design|hide|insert|sketch|see (?:if|what|why)|work (?:on|through)|address|apply|attach"
    "|center|calculate|parse|"
    "display|inline|tweak|adjust|edit|modify|improve|polish|document|analy[sz]e|verify|double.check|set|plan"
    "|dockeri[sz]e|act as|"
    "enable|disable|increase|reduce|switch|resolve|handle|support|integrate|configure|plot|print|paste|send|"
    "speed|tighten|tune|train|compute|rotate|roll back|scale|patch|triage|backport|benchmark|dedupe|backfill|"
    "hook|spawn|stub|squash|label|automate|restyle|regenerate|model|cut|work out|have a (?:look|go)|estimate|"
    "point|lower|raise|mock up|flesh out|knock|whip|new (?:\\w+ )?(?:endpoint|screen|page|route|component)"
)
_HABIT = (
    "use|prefer|avoid|keep|put|write|run|name|follow|stick|wrap|treat|ask|answer|reply|respond|commit|log"
    "|return|"
    "favou?r|stop|make sure|be|leave|skip|test|validate|indent|format|prefix|store|throw|import|include|call"
)
WORK_CHINESE = (
    "帮我|帮忙|麻烦|给我|请你|把|加个|加一|加上|添加|新增|增加|写个|写一|实现|修复|修一|修下|改一|改下|改成"
    "|修改|重构|删掉|删除|"
    "去掉|看看|看一|看下|查一|查下|检查|排查|解释|总结|翻译|生成|创建|新建|优化|跑一|跑下|试试|继续|补一|补个"
    "|补充|做个|做一|分析|"
    "配置一?[下 ]|设计一|换成|换掉|支持一|处理一|接入|封装一|搭建|搭一|调整|拆一|画一|来个|确保|润色|对比"
    "|测一|列出|找一|找出|整理|升级|回滚|撤销|给[^，。]{1,24}(?:加|写|补|做)|讲讲|说说|介绍|梳理|"
    "[加写改查跑调配搞弄做整画起打补接升测修讲搭换建删]一?[个下条份]|请?编写|[^，。]{2,10}(?:加个|加一个|"
    "加上)|算一?下|统计一?下"
)
POLITE = (
    r"(?:(?:ok(?:ay)?|so|now|then|and|also|next|first|just|please|pls|plz|hey|hi|alright|anyway|quickly|lets"
    r"|let's|kindly|um|yeah|please to"
    r"|(?:can|could|would|will) (?:you|u|we)|i (?:need|want|'d like) (?:you )?to"
    r"|i'd like (?:you )?to)[ ,]+){0,4}"
)
POLITE_CHINESE = "(?:请|先|再|然后|顺便|现在|接下来|你|那|所以|另外){0,3}"
ASKING = (
    r"(?:what|why|how|where|which|who|when (?:do|does|did|is|was|should|will)|is|are|was|were|does|did"
    r"|do (?:we|you|i|u)|should|shall|can|could|would|will|have (?:we|you)|has|isn't|aren't|whats"
    r"|any (?:idea|reason|thoughts))\b"
)

_CUES = {
    "work": rf"^{POLITE}(?:{WORK})\b|^{POLITE_CHINESE}(?:{WORK_CHINESE})",
    "habit": rf"^{POLITE}(?:{_HABIT})\b|^请?(?:用|使用|优先|尽量|保持|遵循|避免)",
    "favour": r"\b(?:(?:can|could|would) (?:you|u)|help me|for me|i need|we need an?|i want (?:an?|to|you)"
    r"|if you (?:could|can)|would you mind|i(?:'d| would) (?:like|love|appreciate|be))\b"
    r"|帮我|帮忙|麻烦|给我|一下|我想|我要|我需要|能不能",
    "asks": rf"^(?:(?:so|and|but|ok|wait|hmm|also)[ ,]+)?{ASKING}|[吗呢么没][?？]?$|还是.*[?？]|为什么|为啥"
    r"|怎么|什么|是不是|有没有|要不要|哪|是否|如何|多少",
    "then work": rf"(?:[,;] |\band |\bso ){POLITE}(?:{WORK})\b|[，；]{POLITE_CHINESE}(?:{WORK_CHINESE})"
    r"|(?:[修改查看删换]一?下|[删换去]掉|吧)\W*$",
    "then asks": rf"[,;] (?:(?:so|and|but) )?{ASKING}|, right\b|，[^，]*(?:怎么|能不能|为啥|为什么|什么)",
    "amiss": r"\b(?:but|even though|although|yet) (?:\S+ ){0,5}(?:\w+n't|not|never|no|nothing|still|only"
    r"|empty)\b|\b(?:isn't|aren't|doesn't|didn't|won't|can't|wasn't|cannot) \w+"
    r"|\b(?:keeps?|kept) \w+ing\b|\b(?:twice|forever|too (?:long|slow|big|many|much|small)|out of|freez\w+"
    r"|dies|died|chokes|flicker\w*|overlap\w*|disappear\w*"
    r"|stopped|refus\w+|stale|duplicates?|empty|null|nan|randomly|for some reason|off by|no longer works"
    r"|takes \d+|leak\w*|regression|problem|issue)\b"
    r"|但是?[^，。]{0,8}[没不空]|却|一直|老是|[不没](?:动|更新|显示|生成|执行|走|触发|出来|出去|下来|上|到|见"
    r"|一致|正确|全)|卡[死顿]|乱码|闪退|[丢错满断坏死少多]了|重复|异常|问题|太[慢长大多乱]",
    "going on": r"\b(?:is|are|am|'s|'re|'m|been) (?:not |still |now )?\w{2,}ing\b|正在|在做",
    "past": r"\b(?:was|were|had|got|did|didn't|went|ran|came|took|broke|last night)\b|了\W*$",
    "one": r"\b(?:an?|one|some) \w|一[个张份条篇]",
    "the": r"^(?:the|my|your) ",
    "figure": r"\b\d+ ?(?:%|px|ms|s|[kmg]b|seconds?|minutes?|rows|times|lines|errors|tests)"
    r"|[\d一二两三四五六七八九十百千几]+ ?(?:秒|分钟|行|条|次)",
    "screen": r"\b(?:click\w*|tap\w*|scroll\w*|hover\w*|shows?|shown|display\w*|render\w*|visible|hidden|red"
    r"|blue|green|gr[ae]y|left|top|bottom|users? (?:can|should|sees?))\b"
    r"|按钮|弹窗|页面|下拉|表单|列表|点击|显示|图标|标题|输入框|菜单|卡片|首页|图表|[红蓝绿灰]色|进度条|滚动",
    "question": r"[?？]\W*$",
    "always": r"\b(?:always|every time|each time|whenever|any ?time|at all times|without exception"
    r"|no exceptions|by default|default to|consistently|everywhere|across the|throughout)\b"
    r"|一律|统一|始终|总是|永远|每次|一定要|务必|默认|凡是|一概|都要|都用|都得|都必须|都走|都放",
    "never": r"\b(?:never|ever|under no|forbidden|banned|not allowed|off.limits|prohibited|disallowed"
    r"|no-go)\b|禁止|严禁|不准|不许|不允许|绝不|绝对不|千万|永远不|从不|从来不|不得",
    "prohibits": r"^(?:(?:please|pls|plz|and|also|but|just) )?(?:don't|do not|no|avoid|stop|quit)\b|不要"
    r"|别(?![的人名])|不用|不能|避免",
    "henceforth": r"\b(?:from now|from here on|going forward|moving forward|in (?:the )?future|henceforth"
    r"|any ?more"
    r"|next time|from today|ever again|no longer|no more)\b|以后|今后|从现在|往后|从今|下次|别再|不要再|不再",
    "here": r"\b(?:(?:this|our|the whole|the entire) (?:repo|repository|project|codebase|code base|monorepo"
    r"|team|company"
    r"|org|shop|stack|workspace)|around here|(?:project|repo|company|team).wide)\b|[个本]项目|[个本]仓库"
    r"|项目里|项目中|代码库|团队|公司|我们这|咱们这|全项目",
    "rule": r"\b(?:conventions?|rules?|policy|standards?|guidelines?|house style|style guide|as a habit"
    r"|in general"
    r"|generally|principle|non.negotiable|mandatory|preferences?)\b|规范|约定|规矩|规则|原则|惯例|规定|红线"
    r"|风格",
    "we": r"^(?:we|our|ours)\b|^(?:我们|咱们?)",
    "we do": r"\bwe(?:'re| are)? (?:\w+ly |always |never |don't |do not |only |all )?(?:use|using|keep|follow"
    r"|write|run|deploy"
    r"|store|put|name|prefer|support|target|ship|do|allow|on|host|treat|call|pin|squash|test)\b"
    r"|[我咱]们(?:都|只|不|一直|一般)?(?:用|使用|采用|走)",
    "likes": r"\b(?:i|we)(?:'d)? (?:\w+ly |much |don't |do not |always )?(?:prefer|like|hate|dislike|love"
    r"|rather|can't stand)\b|\bprefer|\bnot a fan\b|喜欢|偏好|习惯|讨厌|倾向|受不了|优先",
    "me": r"\b(?:i'm|i am|my|i use|i work)\b|^我(?!们)",
    "must": r"\b(?:must|ha(?:s|ve) to|required?|requires|needs?)\b|必须|需要|得先|要先",
    "should": r"\b(?:should|shouldn't|ought|supposed to)\b|应该|应当",
    "all": r"\b(?:all|every|any|each|anything|everything|nothing|anywhere)\b|所有|任何|每个|全部|都",
    "only": r"\b(?:only|exclusively|strictly)\b|只用|只能|只支持|只允许|只在",
    "contrast": r"\b(?:instead of|rather than|over|in favou?r of)\b|, (?:not|never|no)\b| not \w+\W*$|而不是"
    r"|而非|，不用|，不要|，别|，不是",
    "chose": r"(?<!n't )(?<!not )(?<!no )\b(?:chose|chosen|picked|decided|decision|went with|going with"
    r"|go with|settled|opted|agreed|adopted|ruled out"
    r"|rejected|standardi[sz](?:ed|ing)|(?:switched|moved|migrated|moving) (?:to|from|off|away)|sticking with"
    r"|staying|on purpose|deliberate|intentional|by design|dropped|ditched|final call|voted|verdict|selected"
    r"|signed off|outcome|concluded|retiring"
    r"|for good|ended up|adopting|stays?)|权衡|评估|评审|决策|比较下来|讨论|开会|会上|确认过|最后|决定"
    r"|定的是|商量|想好了|是因为|是为了|选了|选择了|选用|定了"
    r"|敲定|拍板|放弃|改用|换成了|故意|有意|之所以|最终|当初|结论|弃用|刻意",
    "because": r"\b(?:because|since|cause|cuz|bc|due to|the reason|that's why|so that|to avoid)\b|因为|由于"
    r"|原因|为了|考虑到|所以|省得|免得",
    "warns": r"\b(?:careful|beware|watch out|heads.up|warning|gotcha|caution|fragile|brittle|dangerous"
    r"|footgun|pitfall|trap|landmine|be aware|risky?|bit us|burned|bitten|thread.safe|idempotent|quirk|hazard"
    r"|known (?:issue|problem)|flaky"
    r"|(?:trips?|catches) (?:up )?(?:every\w+|people)|single point|pay attention|not safe|unsafe)\b|老毛病"
    r"|踩过|栽过|单点|小心|注意|当心|坑|危险|风险|警告|脆弱|慎",
    "harm": r"\b(?:will (?:break|fail|corrupt|wipe|crash|lock|get|silently)|breaks|wipes|corrupts|silently"
    r"|otherwise|or else"
    r"|or (?:it|the|you)|deadlocks?|data loss|irreversibl\w+|takes down|real (?:money|customers|emails))\b"
    r"|否则|会(?!话|议)[^，。]{0,8}[丢挂崩错锁删清掉坏垮封]|泄漏|不然|会导致|就会|会把|会被|会丢|会挂|会崩"
    r"|一[^，。下个些次样起律直般定]{1,8}，?[^，。]{0,14}就|容易",
    "when": r"^(?:when|if|before|after|for (?:any|all|new|every))\b|\bbefore (?:you|every|each|any|\w+ing)\b"
    r"|之前|[前时后]，|的时候|如果|[前后][先要必都]",
    "later": r"\b(?:revisit|come back to|circle back|outstanding|next time we|in a (?:later|future|separate)"
    r"|when (?:we|i|there.s) (?:have |get )?(?:time|a chance)|todo|to-do|later|eventually|some ?day"
    r"|at some point|backlog"
    r"|next (?:week|sprint|month|quarter|release|year|phase|cycle|version|iteration|milestone|major)"
    r"|can wait|park(?:ed)?|defer\w*|postpon\w+|punt\w*|slipped|roadmap|wishlist|on the (?:list|pile)|owe"
    r"|phase (?:two|2)|another (?:day|time)|at some stage|post.launch|get (?:a?round )?to (?:it|that|this)"
    r"|(?:we|i)'ll (?:\w+ ){1,8}(?:in|after|once|when)|still (?:needs|has to|gotta)|out of scope"
    r"|no(?:t|ne) urgent"
    r"|still open|action items?|carried over|nice.to.haves?|planned|scheduled for|another sprint|afterwards"
    r"|one of these days|after (?:the|my|we)"
    r"|(?:in|by|for|until|till|before) (?:the )?(?:q[1-4]|january|february|march|april|june|july|august"
    r"|\w+ember|october|spring|summer|autumn|winter|v?\d\.[\dx])|needs? (?:an? )?(?:re\w+|\w+ing)"
    r"|still (?:need|have) to|follow.up|remind me|down the (?:road|line)|tech debt|not (?:now|today)|tomorrow"
    r"|one day|after (?:the )?(?:launch|release|beta|freeze|deadline|holidays)"
    r"|before (?:the |we )?(?:launch|release|ship|go.live))\b"
    r"|待办|有时间|后面|之后[再要记还得]|到时候|留到|回头|后续|改天|有空|下周|下个|下一?期|后期|早晚|迟早"
    r"|将来|提醒我|还得|还需要|技术债|上线前|以后再|之后再|日后|明天"
    r"|[二三]期|下半年|推到|找时间|下一?[版季]|明年|年后|遗留|还没做|往后放|之后的|欠着|记着|推迟|延后|搁置"
    r"|[挪排][到在][下明第]|留给|不急|上线后|计划|再[补做弄说处]|等[^，。]{1,14}[再要就把]",
    "passing": r"\b(?:for now|for the moment|this once|this time|temporar\w+|temp|today(?!')|tonight"
    r"|right now|at the moment|quick"
    r"|for th(?:is|e) (?:one|task|pr|change|fix|demo|test|run|session|ticket|step|script|spike|prototype)"
    r"|meantime|time being|until|yet|one.off|throwaway|while (?:i|we|you))\b|暂时|临时|这次|本次|今天"
    r"|先(?:别|不|用|把|这样|写死|跳过|注释)|凑合|眼下",
    "limited": r"\b(?:for (?:now|today|the (?:moment|time being|demo|rest of))|(?:this|just) once|this time"
    r"|temporarily|as a (?:stopgap|workaround|quick|band.aid)|for a (?:sec|bit|minute)"
    r"|just (?:for )?(?:today|here)|only (?:for )?today"
    r"|(?:for|in|on|during) this (?:one|task|pr|change|fix|refactor|function|method|file|test|case|run"
    r"|session|conversation|chat|ticket|step|pass|script|commit|spike|prototype|example|branch|call|query"
    r"|component))\b|^until\b|暂时|暂且|临时[把用先改加关]|这一?次|本次|今天先|这轮"
    r"|[这此本]个?(?:函数|方法|文件|脚本|任务| ?pr ?)[里中]|之前[^，。]{0,4}先(?:手动|别|不|用)",
    "undecided": r"\b(?:maybe|perhaps|not sure|i wonder|wondering|torn|either way"
    r"|might (?:want|be|need|switch|move)|what if|haven't (?:decided|picked|agreed|settled)|undecided"
    r"|thinking (?:about|of)"
    r"|considering|debating|toying|idk|dunno|can't (?:tell|agree)|don't know|no idea|hypothetically|i wish"
    r"|tempted|leaning)\b"
    r"|也许|或许|不确定|不知道|不清楚|纠结|在想|在考虑|还没定|没想好|说不定|要不(?!然)|假如|犹豫"
    r"|可能[会要得是]",
    "reported": r"\b(?:(?:docs?|readme|article|blog|post|book|tutorial|comment|error|message|guide|ticket|he"
    r"|she|they|people|someone|coworker|colleague|teammate|friend|overflow|reviewer|\w*lint\w*|mypy|clippy"
    r"|compiler|checker"
    r"|datasheet|report|prof\w*|teacher|assignment) (?:\w+ )?(?:says?|said|saying|complain\w+|tells|warns"
    r"|claims?|thinks|believes|insists|wrote|told|recommends?)"
    r"|i (?:read|heard)|according to|apparently|(?:old|last|previous) (?:job|company|team)|we used to)\b|据说"
    r"|听说|网上|(?:文档|文章|同事|有人|朋友|书|评论|注释|报错|老师|手册|lint ?|控制台)[里上]?"
    r"(?:说|写|觉得|提示|警告)|上家|以前用",
    "example": r"\b(?:examples?|e\.g|for instance|sample|fictional|made.up|(?:like|such as) \"\")|比如|例如"
    r"|举.?个|示例",
    "confides": r"\bi (?:can )?(?:always|never) (?:forget|remember|get|mix|mess|struggle|knew|know|said|seem"
    r"|thought|understood|touched|saw)\b|\bnever (?:mind|seen|heard)\b"
    r"|\b(?:always|never) (?:returns|fails|crashes|fires|finishes|resolves|times|throws|shows|loads|works"
    r"|ends|completes|arrives|happens)\b"
    r"|我(?:总是|老是|从来没|一直)[^用都]|(?:总是|永远|每次都?|始终)(?:返回|报|失败|超时|不触发|是)",
    "pointing": r"\b(?:here|there|this one|that one|above|below|these|those)\b"
    r"|\b(?:this|that) (?!repo|project|codebase|monorepo|team)|\b(?:this|that)\W*$|这里|这儿|那个"
    r"|这个(?!项目|仓库)|这段|这行|这些|上面|下面|这[两几]",
    "it": r"^(?:it|it's|its|they|this|that|that's)\b|^\w+ (?:it|them)\b|^[它这那]",
    "just now": r"\b(?:just (?:ran|tried|pushed|added|got|did|merged|noticed|changed)|again|still|now"
    r"|yesterday|this morning"
    r"|earlier|already|suddenly|currently)\b|刚才|刚刚|我刚|还是|又|现在|昨天|突然|已经|早上",
    "i did": r"\bi(?:'ve| have)? (?:just |already )?(?:\w+ed|ran|got|get|see|saw|did|made|put|wrote|found)\b"
    r"|\bi'm (?:getting|seeing|trying|working)\b|我[^，。]{0,8}[了过]",
    "you did": r"\byou(?:'ve|'re)? (?:just )?(?:\w+ed|forgot|broke|wrote|made|did|didn't|said|left)\b"
    r"|你[^，。]{0,8}[了的]",
    "broken": r"\b(?:errors?|fail(?:s|ed|ing)|broken|broke|crash(?:es|ed|ing)|bug"
    r"|(?:doesn't|not|isn't|won't) (?:work|load|show|render|start)\w*"
    r"|wrong|throws|throwing|hangs|stuck|blank|undefined|missing|weird|slow|times out|timing out|[45]0\ds?"
    r"|is (?:down|red))\b"
    r"|报错|失败|不对|挂了|崩了|白屏|没反应|不生效|不显示|不了|不开|不起来|有问题|卡住|超时|很慢",
    "guesses": r"\b(?:maybe|perhaps|might|probably|i (?:think|guess|wonder|suspect|feel|bet)|not sure"
    r"|could be|seems?|looks like"
    r"|wondering|thinking|considering|what if|possibly|unsure|tempted|leaning|haven't decided|dunno|idk"
    r"|suppose|imagine)\b"
    r"|可能|也许|或许|大概|好像|感觉|估计|不确定|在想|在考虑|要不|说不定|似乎|还没定|没想好|假如|假设|我猜"
    r"|怀疑",
    "hearsay": r"\b(?:says?|said|claims?|according to|i (?:read|heard)|suggest(?:s|ed)|recommends?|people"
    r"|some teams|used to"
    r"|(?:old|last|previous) (?:job|company|team))\b|据说|听说|上说|里说|有人说|写着|网上|上家|以前",
    "chat": r"\b(?:thanks?|thx|ty|lol|haha|great|nice|cool|perfect|awesome|sorry|hello|morning|lgtm"
    r"|never ?mind|nvm|brb|wow|ugh)\b|谢|哈哈|好的|不错|辛苦|你好|算了|抱歉|厉害",
    "aside": r"\b(?:btw|by the way|fyi|fwiw|for (?:context|reference|the record)|note|nb|ps|so you know"
    r"|reminder|important"
    r"|background|remember|keep in mind)\b|对了|顺便说|顺便提|提醒|说明一下|补充一下|背景|提一[句下嘴]|记住"
    r"|记得",
    "lives": r"\b(?:lives|live (?:in|under|on|at)|(?:is|are) (?:stored|kept|defined|located|generated|hosted"
    r"|deployed|managed|handled|owned|written|built|served|in)"
    r"|runs? on|go(?:es)? (?:in|through|under|via)|belongs?|sits?|owns|talks to|source of truth|comes? from"
    r"|uses|backed by|means|stands for)\b"
    r"|放在|位于|存在|部署在|跑在|用的是|采用|基于|负责|都在|托管|指的是|目录|定义在",
    "recurs": r"\b(?:nightly|daily|hourly|weekly|monthly|overnight|(?:every|each|per|an?) (?:\d+ ?\w*|second"
    r"|minute|hour|night|day|week|month|year)|often|sometimes|usually|mostly|most of|typically|tends? to)\b"
    r"|每[^，。]{0,2}[天晚周月年秒时钟]|经常|偶尔|大多|大部分|通常|平时",
    "bound": r"\b(?:up to|at most|at least|capped|limit\w*|max\w*|min(?:imum)?|only (?:has|have|gets?|\w+s)"
    r"|(?:has|have) no|there(?:'s| is| are) no|supports?|targets?|allows?|lasts?|expires?)\b"
    r"|最[多低高大少]|上限|只有|不能超过|有效期|间隔|兼容|单位",
    "people": r"\b(?:customers|clients|users|visitors|vendor|upstream|downstream|third.party|legal|finance"
    r"|\w+ team|legacy|old \w+s)\b|客户|甲方|厂商|供应商|[上下]游|第三方|运营|财务|老版本",
    "defines": r"^(?:[\w'-]+ ){1,4}(?:is|are) (?:an? |the |all |just )?(?:[\w.+#-]+ ?\d|`|[\w-]+ed (?:by|in"
    r"|with|to|from|through|as|on|at)\b)|[^但还就不总老可于]是[^，。]{1,20}的(?:[，。]|$)|是 ?[a-z0-9]",
    "how to": r"^to \w+|\b(?:run|build|test|tests|start|deploy|lint|built|started)\b.{0,30}\b(?:with|via"
    r"|using|by running)\b|\bcommand\b|命令|启动|执行|运行|构建|打包",
    "command": r"(?:\b(?:npm|pnpm|yarn|bun|npx|cargo|go|make|just|uv|poetry|pytest|docker|mvn|gradlew?|dotnet"
    r"|bundle|mix|rake|tox|flutter"
    r"|kubectl|terraform|python3?|php|swift|cmake|bazel) (?:run|test|build|dev|lint|check|compose|exec|up"
    r"|install|-|manage|artisan|\w+:))|\./\w| --\w|`[a-z][\w./-]* [^`=]+`|\w\.sh\b",
    "form": r"\b(?:\w+[ _-]?case|indent\w*|tabs|spaces|semicolons?|quotes|naming|names?|named|comments?"
    r"|docstrings?|exports?|imports?"
    r"|prefix\w*|suffix\w*|commas?|line length|type hints|braces)\b|命名|开头|结尾|大写|小写|空格|缩进|驼峰"
    r"|下划线|注释|分号|引号|导出|前缀|后缀",
}
_SHORTHAND = {
    "dont": "don't", "doesnt": "doesn't", "cant": "can't", "wont": "won't", "isnt": "isn't", "im": "i'm",
    "didnt": "didn't", "ive": "i've", "weve": "we've", "thats": "that's", "u": "you", "ur": "your",
    "nver": "never", "nevr": "never", "alwyas": "always", "alwasy": "always", "allways": "always",
    "shouldnt": "shouldn't", "arent": "aren't", "b/c": "because", "w/": "with",
}  # fmt: skip
QUOTATION = r"\"[^\"\n]{1,400}\"|“[^“”\n]{1,400}”|「[^「」\n]{1,400}」|(?<![\w'])'[^'\n]{12,400}'(?!\w)"


@lru_cache(maxsize=64)
def cues_in(sentence: str) -> frozenset[str]:
    text = plain(sentence)
    return frozenset(name for name, pattern in _patterns() if pattern.search(text))


@lru_cache(maxsize=64)
def plain(sentence: str) -> str:
    """In lower case and usual spelling, and without the words of anyone quoted."""
    text = re.sub(QUOTATION, '""', simplified(sentence).replace("’", "'")).lower().replace("**", "")
    return re.sub(r"[a-z][a-z/']*", lambda word: _SHORTHAND.get(word[0], word[0]), text)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    # ASCII, so that a word next to a Chinese character has a boundary.
    return [(name, re.compile(pattern, re.ASCII)) for name, pattern in _CUES.items()]
