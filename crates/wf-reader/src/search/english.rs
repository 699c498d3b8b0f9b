//! The English that requests are made of, whatever is being searched for. Phrases have `|` between them, and no apostrophes.

use wf_lang::catalogue::Lean;

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split('|').any(|it| it == word)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Degree {
    Plain,
    Comparative,
    Superlative,
}

/// Words that grade a field, as in "more RAM". Without a side, they mean the field's better one.
const GRADES: [(&str, Option<Lean>, Degree); 9] = [
    (
        "big|large|huge|long|high|lots|lot|plenty|tons|ton|loads|load|massive|heaps|giant|ample|generous|roomy|ages|forever",
        Some(Lean::High),
        Degree::Plain,
    ),
    ("small|short|low|tiny|smallish|tight|limited", Some(Lean::Low), Degree::Plain),
    (
        "good|great|excellent|decent|solid|strong|amazing|awesome|nice|fantastic|superb|proper|killer|stellar|reasonable|powerful|well|highly",
        None,
        Degree::Plain,
    ),
    ("more|bigger|larger|longer|higher|greater|extra", Some(Lean::High), Degree::Comparative),
    ("less|fewer|smaller|shorter|lower", Some(Lean::Low), Degree::Comparative),
    ("better|stronger", None, Degree::Comparative),
    ("most|biggest|largest|longest|highest|maximum|max", Some(Lean::High), Degree::Superlative),
    ("least|fewest|smallest|shortest|lowest", Some(Lean::Low), Degree::Superlative),
    ("best|top|greatest", None, Degree::Superlative),
];

pub(super) fn grade(word: &str) -> Option<(Option<Lean>, Degree)> {
    GRADES.iter().find(|it| is_in(it.0, word)).map(|it| (it.1, it.2))
}

/// Comparisons before a number, with the side that they allow and whether they allow the number itself.
pub(super) const BEFORE: [(&str, Lean, bool); 4] = [
    (
        "under|below|beneath|<|sub|less than|fewer than|lower than|smaller than|shorter than|less then|south of|shy of",
        Lean::Low,
        false,
    ),
    (
        "< =|= <|≤|up to|upto|at most|at the most|max|maximum|within|tops|cap|capped|ceiling|limit|as high as|as much as\
         |less than or equal to|at or below|at or under|afford|top out at",
        Lean::Low,
        true,
    ),
    (
        "over|above|>|more than|more then|greater than|higher than|bigger than|larger than|longer than|better than|exceed\
         |exceeds|exceeding|north of|beyond|past|in excess of",
        Lean::High,
        false,
    ),
    (
        "> =|= >|≥|at least|atleast|at the least|at the very least|min|minimum|from|starting|starting from|upwards of\
         |as low as|floor|greater than or equal to|at or above",
        Lean::High,
        true,
    ),
];
pub(super) const AFTER: [(&str, Lean, bool); 2] = [
    (
        "or less|or under|or below|or lower|or smaller|or fewer|and under|and below|and down|max|maximum|tops|at most\
         |at the most|at the very most|at max|is my limit|is the limit|is my max|is the max|limit|cap|ceiling|is all|is the most",
        Lean::Low,
        true,
    ),
    (
        "+|plus|or more|or above|or over|or higher|or bigger|or larger|or longer|or better|or greater|or up|and up|and above\
         |and over|and higher|min|minimum|at least|at the least|at the very least|at minimum|at a minimum|upwards",
        Lean::High,
        true,
    ),
];
pub(super) const EXACTLY: &str = "exactly|precisely|=|exact";
pub(super) const ROUGHLY: &str = "around|about|roughly|approximately|approx|circa|~|near|close|ballpark|ish";
/// Between a comparison, a field and a number.
pub(super) const LINKS: &str = "of|is|a|an|the|:|-|be|at|should|must|has|have|to|needs|that|lasts|last|lasting|size|for|in|my|it|s|a hard|range|absolute|like|say";
/// Opening a change to a number that was given before.
pub(super) const EDITS: &str =
    "make|change|bump|raise|increase|lower|reduce|drop|bring|push|stretch|actually|set|instead|up|down|meant";
pub(super) const PAST: &str = "paid|spent|bought|owned|used to|one had|one has|one was";
pub(super) const DISMISSALS: &str =
    "not|dont like|do not like|dont want|do not want|hate|dislike|except|other than|apart from|anything but";
/// Measures that no parser knows, and whose numbers are therefore no prices.
pub(super) const MEASURES: &str =
    "hz|ghz|mhz|nits|nit|mah|wh|w|watt|watts|dpi|ppi|px|pixels|mp|fps|p|core|cores|rpm|resolution|%|percent";

pub(super) const NEGATIONS: &str = "not|no|non|never|nothing|none|neither|nor|without|dont|doesnt|cant|cannot|wont|shouldnt|mustnt\
    |isnt|except|excluding|exclude|avoid|hate|dislike|minus|besides|refuse";
pub(super) const EXCLUSIONS: &str = "other than|apart from|anything but|everything but|all but|any but|rule out|away from|sick of\
    |tired of|done with|leave out|take out|filter out|rid of|hide|skip|drop|remove|ditch|scrap|lose|forget|steer clear";
pub(super) const REMOVALS: &str = "any|whatever|whichever|all|drop|remove|forget|ignore|lose|scrap|scratch|skip|ditch|nevermind\
    |never mind|clear|dont care|dont mind|regardless|rid of|take off|lift|unlimited|not fussed|not bothered|not picky|no preference|no matter";
pub(super) const INDIFFERENCE: &str = "doesnt matter|does not matter|dont matter|not important|isnt important|no object|no problem|not an issue\
    |isnt an issue|no issue|not a concern|not a problem|irrelevant|dont care|no longer matters|can be anything|whatever";
pub(super) const NEEDLESS: &str = "doesnt have to|doesnt need|dont need|does not have to|does not need|do not need|no need|neednt|no longer need|dont have to";
pub(super) const ADDITIONS: &str = "also|too|as well|add|include|including|aswell|either";
pub(super) const FRESH_STARTS: &str = "start over|starting over|start again|start fresh|start from scratch|from scratch|new search\
    |another search|different search|fresh search|fresh start|reset|forget all|forget everything|scrap all|scrap everything\
    |scratch all|clear everything|clear all|clear the filters|clear filters|something else entirely|completely different|clean slate";
pub(super) const REQUESTS: &str =
    "i want a|i need a|i want an|i need an|looking for|find me|id like a|now i need|now i want|search for";
pub(super) const REFINEMENTS: &str = "also|too|only|but|same|those|these|them|still|one|ones";

pub(super) const ORDINALS: [&str; 10] = [
    "first|1st|top|former",
    "second|2nd",
    "third|3rd",
    "fourth|4th",
    "fifth|5th",
    "sixth|6th",
    "seventh|7th",
    "eighth|8th",
    "ninth|9th",
    "tenth|10th",
];
pub(super) const COMPARISONS: &str =
    "compare|comparison|compared|vs|versus|difference|differences|differ|side by side|stack up|against";
pub(super) const DETAILS: &str =
    "tell me|details|detail|specs|spec|specifications|more about|more on|info|information|describe";
pub(super) const OPINIONS: &str = "review|reviews|reviewer|reviewers|people|owners|users|buyers|customers|say|think|opinion|opinions\
    |complaints|feedback|quality|bad|poor|pros|cons|worth|recommend";

/// Words that ask for nothing by themselves.
pub(super) const EMPTY: &str = "a|about|above|absolute|absolutely|actually|after|again|all|already|alright|also|although|always|am|an|and|another|any\
    |anymore|anyone|anything|anyway|are|arent|around|as|ask|at|available|back|basically|be|because|been|before|being|below|better|bit|both|but|buy|buying|by\
    |came|can|cannot|cant|care|carry|change|cheers|choice|choices|come|comes|cool|could|criteria|definitely|did|didnt|different|do|does|doesnt|doing|dont|down|each|either|else\
    |enough|even|ever|everything|exactly|fairly|far|filter|filters|find|fine|first|fit|fits|for|from|get|gets|getting|gimme|give|go|goes|going|gonna|good|got|gotta|great\
    |guess|guys|had|has|hate|have|having|he|hello|help|her|here|hey|hi|him|his|hmm|hm|honestly|hope|hopefully|hoping|how|hows|however|i|id|ideally|if|ill|im|important\
    |in|instead|interested|into|is|ish|isnt|it|its|ive|just|k|keep|kind|kinda|know|last|lasts|lasting|least|leave|less|let|lets|like|limit|list|little|lol|look|looking|looks|love|made|mainly|make\
    |makes|many|match|matches|matter|matters|max|may|maybe|me|mean|meant|might|min|mind|model|models|more|most|mostly|much|must|my|myself|nah|need|needed|needs|never|new|next|nice|no\
    |none|nope|nor|not|nothing|now|of|off|offer|oh|ok|okay|on|one|ones|only|oops|option|options|or|order|other|others|otherwise|our|out|over|overall|page|pay|perhaps|pick|please|pls|plus|plz\
    |possible|possibly|prefer|preferably|preferred|pretty|probably|put|quite|range|rather|real|really|recommend|recommendation|recommendations|requirement|requirements|rest|results|right|s|said|same|say|search|see\
    |sell|she|shop|shopping|should|show|so|some|someone|something|somethin|smth|sth|somewhere|sorry|sort|sorted|spend|stay|stick|still|stock|stuff|suggest|suggestions|super|sure|switch|take|tell|than|thank|thanks|that\
    |thats|the|their|them|then|there|theres|these|they|thing|things|think|thinking|this|tho|those|though|throw|thx|to|today|too|total|totally|try|trying|type|u|ugh|um|under|until|up|us|use|very|w|wait\
    |wanna|want|wanted|wants|was|way|we|well|were|what|whatever|whats|when|where|which|while|who|whole|why|will|willing|wish|with|without|wont|work|works|would|ya|yeah|yep|yes|yet|yo|you|youve|your|yours\
    |afternoon|appreciate|appreciated|btw|current|currently|demand|essential|especially|evening|folks|happen|happy|hiya|howdy|insist|key|kindly|morning\
    |particular|particularly|priority|question|quick|require|required|requires|says|similar|simply|specifically|start|strictly|tbh|time|wondering|yesterday";
