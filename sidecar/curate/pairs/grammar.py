"""The words that give a statement its shape. In a phrase, `_` joins words and `/` parts alternatives."""

from enum import Enum, auto


class Tag(Enum):
    CONTENT = auto()
    FILLER = auto()
    ARTICLE = auto()
    PRONOUN = auto()
    WE = auto()
    BE = auto()
    WAS = auto()
    MODAL = auto()
    LIGHT = auto()
    """A verb that says little: a thing is "stored in", "kept in" or just "in" a place."""
    PREPOSITION = auto()
    CONDITION = auto()
    UNLESS = auto()
    NOT = auto()
    GONE = auto()
    FORMERLY = auto()
    INSTEAD = auto()
    REPLACE = auto()
    PREFER = auto()
    CHANGE = auto()
    NOW = auto()
    ALSO = auto()
    EXCEPT = auto()
    MAYBE = auto()
    ONCE = auto()
    BECAUSE = auto()
    AND = auto()
    COMMA = auto()
    COLON = auto()
    STOP = auto()
    OPEN = auto()
    CLOSE = auto()


TAGGED = {
    Tag.FILLER: """
        always please just really very simply basically generally usually normally strictly ever still
        remember remember_to make/be_sure make/be_sure_to ensure note_that keep_in_mind fyi btw ok yes yeah
        hey oh well so_far currently entirely completely fully all both everything anything everyone here
        there out about around approximately roughly exactly itself been being of 's that which who
        ones again_: reminder important heads_up at_all for_now as_usual in_general as_a_rule by_the_way
        in/for/across/throughout_this/the/our_project/repo/repository/codebase this_project/repo/codebase
        everywhere anywhere at_all_times pls kindly quite much some per successfully
        decision/rule/note/fact/risk/convention/preference/policy/command/gotcha/warning/tip/style_:
        decided/agreed decided/agreed_to/on/that going_to try_to want/wants_to away
        """,
    Tag.ARTICLE: "a an the our my your its their his her each every any this these those",
    Tag.PRONOUN: "it they them he she that_'s/is/was this_is/was/keeps/makes/avoids/lets/means",
    Tag.WE: "we i you us me let_'s let_us the_user the_team",
    Tag.BE: "is are am be 're 'm get gets got = remains stays",
    Tag.WAS: "was were did had",
    Tag.MODAL: """
        must should shall will would do does 've 'll 'd have/has_to need/needs_to have/has_been ought_to
        """,
    Tag.LIGHT: """
        use uses used using keep keeps kept store stores stored live lives go goes going went sit sits put
        puts putting run runs running ran set sets located found done made powered backed handled handles
        based built_with/on/using happen happens occurs take takes comes come belong belongs reside resides
        stay stick stick_with/to want wants like likes rely/relies_on hosted served listens listen listening
        have has adopted adopt performed defined configured placed saved held give gives follow follows
        powers managed provided provides called named
        """,
    Tag.PREPOSITION: """
        in on at to for from with by via through into onto under inside within as during across
        """,
    Tag.CONDITION: "if when whenever while where before after prior_to ahead_of once_the between",
    Tag.UNLESS: "unless without until till",
    Tag.NOT: """
        not never no none nobody nothing neither nor avoid avoids avoiding avoided forbidden forbid forbids
        banned ban prohibited disallowed disallow discouraged skip skips skipping omit omits omitted
        leave/stay/keep/left_out stay_away_from steer_clear_of refrain_from off_limits hate hates dislike
        dislikes
        rejected ruled_out decided_against no_one lacks
        """,
    Tag.GONE: """
        no_longer no_more dropped dropping removed removing deprecated retired gone stop_using stopped
        abandoned ditched ditch ditching ripped/tore/took_out got/get/getting_rid_of phased/phasing_out
        decommissioned discontinued obsolete scrapped scrap killed sunset sunsetted uninstalled gave_up
        gave_up_on forget_about done_with shut_down is/are_dead quit_using
        """,
    Tag.FORMERLY: "used_to previously formerly originally back_then in_the_past at_first initially",
    Tag.INSTEAD: """
        instead_of rather_than in_place/lieu_of as_opposed_to away_from moved/migrated/moving/switched_off
        off_of up/down_from
        """,
    Tag.REPLACE: "replace replaces replaced replacing supersedes superseded swapped swap swapped/swap_out",
    Tag.PREFER: """
        prefer prefers preferred favor favors favour favours rather chose choose chosen picked opted
        """,
    Tag.CHANGE: """
        moved moving moves migrated migrating switched switching switch_to/from/back changed changing
        change_to bumped bump raised raise_to lowered increased decreased reduced upgraded downgraded
        updated_to renamed relocated shortened extended cut_to/from was/been_cut rewritten rewrote ported
        converted reverted rolled_back went/go/going/goes/are/is/'re_back back_to/on
        took/takes/taken/taking_over
        handed handed_over transferred rescheduled became becomes doubled halved tightened relaxed loosened
        standardized/standardised_on consolidated shifted pushed_back move_to
        """,
    Tag.NOW: """
        now nowadays these_days from_now_on going_forward henceforth as_of_today/now as_of anymore any_more
        any_longer instead actually after_all correction update_: change_of_plan/plans changed_my/our_mind
        on_second_thought/thoughts scratch_that turns_out effective_immediately starting_today/now
        from_today from_here_on the_new in_favor/favour_of again
        """,
    Tag.ALSO: """
        also too_./,/; as_well as_well_as additionally in_addition in_addition_to another a_second alongside
        besides plus on_top_of added an_additional/extra likewise fallback falls/fall_back
        """,
    Tag.EXCEPT: "except exception_: an/one/only/the_exception apart_from other_than exempt",
    Tag.MAYBE: """
        might maybe perhaps could consider considering considered evaluating evaluate evaluated proposed
        proposal propose suggests suggested idea todo someday eventually plan/plans/planning_to tried
        thinking wondering whether ? hope hoping experimenting prototype spike next_year/quarter
        looked/looking_at/into investigate discussed possibly would_like
        """,
    Tag.ONCE: """
        yesterday today tonight ago last_night/week/month/year/sprint/quarter/spring/summer/autumn/winter
        this_morning/afternoon/week/time temporarily recently
        """,
    Tag.BECAUSE: """
        because since so so_that due_to owing_to thanks_to otherwise now_that given_that in_order_to ,_as
        to_avoid/save/keep/prevent/reduce/match/cut/make/speed/stop/stay — – ,_which as_it/they/we reason_:
        """,
    Tag.AND: "and or & but though although however whereas then",
    Tag.COMMA: ",",
    Tag.COLON: ":",
    Tag.STOP: ". ! ;",
    Tag.OPEN: "(",
    Tag.CLOSE: ")",
}

# Each of these denies the word that heads its line.
DENIALS = """
    enable: disable disabled disables disabling turn/turned/turns/switched_off is/are/stays/be_off deactivated
    require: optional unnecessary unneeded
    include: exclude excluded excludes excluding stripped
    safe: unsafe dangerous
    support: unsupported
    allow: blocked denied
    track: untracked gitignored
    sensitive: insensitive
    mutable: immutable
    encrypt: unencrypted plaintext plain_text
    available: unavailable
    compatible: incompatible
    stable: unstable flaky unreliable
    pin: unpinned unpin
    sign: unsigned
    work: broken
    stateful: stateless
    authentication: unauthenticated
    """

# These say how strongly a thing is asked for, and not what it is.
FORCES = "require allow enable"

# Verbs by which a clause's subject is told from the rest.
VERBS = """
    accept add allow apply approve ask assign assume authenticate back begin block break build bump bundle
    cache call cap catch cause check clean clear close commit compile compress connect contact contain cost
    cover crash create default delete depend deploy describe document edit emit enable encode encrypt end
    enforce expect expire explain export expose fail fetch fire fix flush format generate hash hold import
    include indent install last lead leak limit lint load lock log maintain make manage mark match mean merge
    mock monitor name need open own parse pass pin point poll prefix print process publish pull push queue
    raise read rebase receive refresh release reload render reply report require reset respond restart
    retain retry return review rotate route save say scale schedule send serve ship show sign sort speak
    split squash start support sync tag talk target tell test throw track trigger update upgrade upload
    validate verify wait watch work wrap write
    """
# What these take is one of many: to support one thing is not to refuse another.
SHARING_VERBS = """
    accept add allow approve break cause contain cover crash depend emit expose fail fix has have include
    install leak like likes require support work know need
    """
# The same, even of a version or a port.
LISTING_VERBS = "support accept allow open translate compatible available crash work retry"
IRREGULAR_PASTS = "broke wrote took went ran found saw said met sent hit lost began came gave made told spent"
# What begins with one of these is the record of a piece of work.
DEEDS = "add bump fix implement refactor remove revert update upgrade improve rename move"
# A closing clause that begins with one of these says where a memory is from, and not what it is about.
CITING = "source details owner reference see"
OWNING = "own lead maintain contact ask responsible reviewer manager oncall"
# A number right after one of these is a value. After another noun it is a name, as in "step 2".
MEASURES = """
    port version timeout limit size length width height depth count max min ttl level threshold interval
    retry replica concurrency coverage quota budget rate default delay duration retention indent target
    factor cost capacity age expire price weight priority than least most only last first top
    """
