"""What people and platforms put in a box when there is nothing to say."""

import re
import unicodedata

_LONGEST = 90
_EMOTICON = re.compile(r"[:;=]['-]?[()\[\]/|]|<3|\^_*\^")
_PLACEHOLDER = re.compile(
    r"n ?a|n ?/ ?a|n ?a ?n|null|nil+|nill|undefined|blank|empty|deleted|removed|untitled|x+|0"
    r"|not (applicable|provided|specified|stated|given|answered)|does(nt| not) apply"
    r"|no (title|subject|text|content|review|comments?)( (text|available|given|provided|left))*"
    r"|(one|two|three|four|five) stars?|(see|as|same as) (the )?(title|above|previous( answer)?)"
    r"|(the|this) (user|guest|customer|reviewer) (did ?no?t|has ?no?t|left no|only left)\b.*\b(comment|review|rating).*"
    r"|there (are|is) no (comments?|review)( available)? for this review"
    r"|[此该]?用户.{0,4}[未没].{0,6}(评价|评论).{0,4}|.{0,16}系统默认.{0,4}"
)
_HEDGE = (
    r"(really|at all|so far|yet|else|much|more|further|specific|in particular|at (the|this) (moment|time|point|stage)"
    r"|right now|for now|currently|today|to be honest|honestly|sorry|thanks|thank you|(that )?i (can|could) think of"
    r"|(that )?(comes|springs) to mind|to (say|add|report|note|mention|suggest|comment( on)?)|n a|no|none|nothing)"
)
_NOTHING = (
    r"no+|nope|nah|none|nothing|not really|not at (the|this) (moment|time)|not that i (can|could) think of|idk|dunno"
    r"|(not sure|unsure|do ?no?t know)( what to (say|write))?|(cant|can ?not|could ?no?t) think of (any|anything|one)"
    r"|no (other |further |more |additional )?(comment|suggestion|feedback|answer|response|idea|opinion|remark|negative"
    r"|positive|con|pro)s?|prefer not to (say|answer)"
    r"|nada|ningun[oa]|sin comentarios?|nenhuma?|rien( à (dire|signaler))?|r ?a ?s|aucune?|nichts|keine( angabe)?|nein"
    r"|kein kommentar|niente|nulla|nessuno|niets|geen|nvt|tidak ada|нет|ничего|暂?无|没有|(特に)?(なし|ありません)|없음"
)
_NO_ANSWER = re.compile(
    rf"((no|sorry|honestly|absolutely|really|i have|i|im|there is|there was) )*({_NOTHING})( {_HEDGE})*"
)
# Anywhere else these are mild praise.
_NO_FAULT = re.compile(
    r"(i (have|had) |there (was|were|is|are) )?(no (real |major )?(complaint|problem|issue|downside|dislike|change|"
    r"improvement)s?( needed)?|nothing (bad|negative|wrong|major|to (dislike|complain( about)?|improve|change)))"
    rf"( {_HEDGE})*"
)
_ASKS_FOR_FAULTS = re.compile(
    r"(?<![a-z])cons?(?![a-z])|negativ|dislik|not like|improv|better|worst|least", re.IGNORECASE
)


def is_non_answer(text: str, heading: str = "", *, is_title: bool = False) -> bool:
    """A title such as "No response" sums up a review, so only a placeholder counts there."""
    if len(text := text.strip()) > _LONGEST:
        return False
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text.casefold())))
    if not words:
        return not (_EMOTICON.search(text) or any(unicodedata.category(each) == "So" for each in text))
    if _PLACEHOLDER.fullmatch(words):
        return True
    if is_title:
        return words == "none"
    if words.split()[:2] == ["no", "no"]:  # A cry.
        return False
    return bool(_NO_ANSWER.fullmatch(words) or (_ASKS_FOR_FAULTS.search(heading) and _NO_FAULT.fullmatch(words)))
