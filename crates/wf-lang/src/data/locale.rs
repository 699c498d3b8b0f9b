//! Where a workflow's users write from, as far as it changes what their words mean.

/// ISO 3166-1, and Kosovo. A mistake such as `en-UK` must not settle dates by accident.
const REGIONS: &str = "\
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA \
    CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA \
    GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP \
    KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS \
    MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS \
    RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW \
    TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW";
const MONTH_FIRST: &str = "US AS GU MP UM VI FM MH PW";
const YEAR_FIRST: &str = "CN JP KR KP TW HU LT MN BT IR";
const MIXED_ORDER: &str = "CA PH PR PA BZ KY ZA KE GH NA SO TG ER ET NP GL";
const DECIMAL_COMMA: &str = "\
    AD AL AM AO AR AT AX AZ BA BE BG BO BR BY CI CL CM CO CR CU CY CZ DE DK DZ EC EE ES FI FO FR GE GL GR HR HU ID IS \
    IT KG KZ LT LU LV MA MC MD ME MK MZ NL NO PL PT PY RO RS RU SE SI SK SM SN TN TR UA UY UZ VE VN XK";
const DECIMAL_POINT: &str = "\
    AE AS AU BD BW CA CN DO EG GB GG GH GT GU HK HN IE IL IM IN JE JM JP KE KR LK MP MT MX MY NG NI NP NZ PA PH PK PR \
    SA SG SV TH TT TW TZ UG US VI ZW";
const IMPERIAL: &str = "GB GG IM JE IE CA AU NZ IN ZA";

/// A language and a region, such as `en-GB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locale {
    region: &'static str,
    /// French Canada writes numbers as France does.
    is_french: bool,
    /// Where English puts the month first, other languages may not.
    is_beyond_english: bool,
}

/// How a date in digits is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    /// Year, month, day; and without a year, the month first.
    YearFirst,
}

impl Locale {
    /// Reads `en-GB`, `en_GB` or `zh-Hant-TW`.
    pub(crate) fn parse(tag: &str) -> Option<Self> {
        let is_letters = |part: &str| part.bytes().all(|it| it.is_ascii_alphabetic());
        let (language, region) = match tag.split(['-', '_']).collect::<Vec<_>>()[..] {
            [language, region] => (language, region),
            [language, script, region] if script.len() == 4 && is_letters(script) => (language, region),
            _ => return None,
        };
        let region = REGIONS.split(' ').find(|known| known.eq_ignore_ascii_case(region))?;
        ((2..=3).contains(&language.len()) && is_letters(language)).then(|| Self {
            region,
            is_french: language.eq_ignore_ascii_case("fr"),
            is_beyond_english: false,
        })
    }

    pub(super) fn beyond_english(self) -> Self {
        Self { is_beyond_english: true, ..self }
    }

    pub(super) fn region(self) -> &'static str {
        self.region
    }

    /// `None` where more than one order is common, as in Canada.
    pub fn date_order(self) -> Option<DateOrder> {
        match () {
            () if self.is_in(MIXED_ORDER) || self.is_beyond_english && self.is_in(MONTH_FIRST) => None,
            () if self.is_in(MONTH_FIRST) => Some(DateOrder::MonthFirst),
            () if self.is_in(YEAR_FIRST) => Some(DateOrder::YearFirst),
            () => Some(DateOrder::DayFirst),
        }
    }

    /// The mark before a number's decimals. `None` where both are common, as in Switzerland.
    pub fn decimal_mark(self) -> Option<char> {
        let has_comma = self.is_in(DECIMAL_COMMA) || (self.is_french && self.region == "CA");
        if has_comma { Some(',') } else { self.is_in(DECIMAL_POINT).then_some('.') }
    }

    /// Whether a pint or a gallon is the British one.
    pub fn has_imperial_volumes(self) -> bool {
        self.is_in(IMPERIAL)
    }

    fn is_in(self, regions: &str) -> bool {
        regions.split(' ').any(|region| region == self.region)
    }
}
