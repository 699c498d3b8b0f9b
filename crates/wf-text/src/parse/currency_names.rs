//! What currencies are called. Words are in lower case; each answer lists the ISO codes that the word may stand for.

/// ISO 4217, with recently withdrawn codes and two that people use as if they were in it.
const CODES: &str = "\
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD BTC BTN BWP BYN BYR BZD \
    CAD CDF CHE CHF CHW CLF CLP CNH CNY COP COU CRC CUC CUP CVE CZK DEM DJF DKK DOP DZD EGP ERN ETB ETH EUR FJD FKP \
    FRF GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW \
    KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRO MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN \
    NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD \
    SSP STD STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD USN UYI UYU UYW UZS VED VEF VES VND VUV \
    WST XAF XAG XAU XBA XBB XBC XBD XCD XCG XDR XOF XPD XPF XPT XSU XTS XUA XXX YER ZAR ZMW ZWG ZWL";
pub(super) const CODES_THAT_ARE_WORDS: &str = "ALL AMD BAM BOB COP CUP DEM GEL MAD MOP PEN SOS STD TOP TRY XXX";

pub(super) const DOLLARS: &str =
    "USD CAD AUD NZD SGD HKD TWD BBD BMD BND BSD BZD FJD GYD JMD KYD LRD NAD SBD SRD TTD XCD ZWL";
pub(super) const PESOS: &str = "MXN ARS CLP COP CUP DOP PHP UYU";
pub(super) const POUNDS: &str = "GBP EGP FKP GIP LBP SDG SHP SSP SYP";
pub(super) const RUPEES: &str = "INR PKR LKR NPR MUR SCR";
pub(super) const CROWNS: &str = "SEK NOK DKK ISK CZK";
/// For a currency that we can tell from any workflow's own, but cannot name.
pub(super) const OTHER: &str = "?";

pub(super) const TWO_WORD_COUNTRIES: [([&str; 2], &str); 5] = [
    (["united", "states"], "USD"),
    (["new", "zealand"], "NZD"),
    (["hong", "kong"], "HKD"),
    (["south", "african"], "ZAR"),
    (["new", "taiwan"], "TWD"),
];

pub(super) fn code(word: &str) -> Option<&'static str> {
    if word.len() != 3 || !word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    // The list is sorted and each code takes four bytes.
    let wanted = word.to_ascii_uppercase();
    let codes = CODES.as_bytes().as_chunks::<4>().0;
    let index = codes.partition_point(|code| code[..3] < *wanted.as_bytes());
    CODES.get(index * 4..index * 4 + 3).filter(|code| *code == wanted)
}

pub(super) fn sign(word: &str) -> Option<&'static str> {
    Some(match word {
        "€" => "EUR",
        "£" => POUNDS,
        "¥" => "JPY CNY",
        "円" => "JPY",
        "元" | "rmb" => "CNY",
        "₹" => "INR",
        "rs" => RUPEES,
        "₩" | "원" => "KRW",
        "₽" | "руб" => "RUB",
        "₺" | "tl" => "TRY",
        "₪" | "nis" => "ILS",
        "₫" => "VND",
        "₱" => "PHP",
        "₴" | "грн" => "UAH",
        "₦" => "NGN",
        "฿" => "THB",
        "kr" => CROWNS,
        "zł" | "zl" => "PLN",
        "kč" => "CZK",
        "rp" => "IDR",
        "rm" => "MYR",
        "sfr" | "fr" => "CHF",
        "cdn" => "CAD",
        "ntd" => "TWD",
        "ksh" => "KES",
        "dhs" => "AED MAD",
        "usdt" | "usdc" => OTHER,
        _ if word.starts_with(is_symbol) => OTHER,
        _ => return None,
    })
}

/// Unicode's category Sc.
#[rustfmt::skip]
fn is_symbol(c: char) -> bool {
    matches!(
        c,
        '¢'..='¥' | '\u{58f}' | '\u{60b}' | '\u{7fe}' | '\u{7ff}' | '\u{9f2}' | '\u{9f3}' | '\u{9fb}' | '\u{af1}'
            | '\u{bf9}' | '\u{e3f}' | '\u{17db}' | '\u{20a0}'..='\u{20cf}' | '\u{a838}' | '\u{fdfc}' | '\u{fe69}'
            | '\u{ff04}' | '\u{ffe0}' | '\u{ffe1}' | '\u{ffe5}' | '\u{ffe6}' | '\u{11fdd}'..='\u{11fe0}' | '\u{1e2ff}'
            | '\u{1ecb0}' | '💶' | '💷' | '💴'
    )
}

/// Without a plural "s".
pub(super) fn name(word: &str) -> Option<&'static str> {
    Some(match word {
        "dollar" | "buck" | "dolar" | "dólar" | "dolares" | "dólares" | "doller" | "dlr" => DOLLARS,
        "euro" => "EUR",
        "pound" => POUNDS,
        "quid" | "sterling" => "GBP",
        "peso" => PESOS,
        "rupee" => RUPEES,
        "krona" | "kronor" | "krone" | "kroner" | "koruna" | "korun" => CROWNS,
        "yen" => "JPY",
        "yuan" | "renminbi" => "CNY",
        "franc" => "CHF XAF XOF XPF BIF CDF DJF GNF KMF RWF",
        "ruble" | "rouble" => "RUB BYN",
        "lira" | "lire" => "TRY",
        "reais" => "BRL",
        "zloty" | "złoty" | "zlotych" => "PLN",
        "forint" => "HUF",
        "shekel" => "ILS",
        "dirham" => "AED MAD",
        "dinar" => "KWD BHD JOD IQD DZD LYD TND RSD",
        "riyal" | "rial" | "ریال" => "SAR QAR OMR IRR YER",
        "shilling" => "KES TZS UGX SOS",
        "baht" => "THB",
        "ringgit" => "MYR",
        "rupiah" => "IDR",
        "naira" => "NGN",
        "hryvnia" => "UAH",
        "taka" => "BDT",
        "cedi" => "GHS",
        "tenge" => "KZT",
        "lei" | "leu" => "RON MDL",
        "loonie" => "CAD",
        "bitcoin" => "BTC",
        "afghani" | "ariary" | "balboa" | "birr" | "bolivar" | "boliviano" | "colones" | "cordoba" | "dalasi"
        | "denar" | "deutschmark" | "drachma" | "escudo" | "florin" | "gourde" | "guarani" | "guilder" | "kopek"
        | "kopeck" | "kuna" | "kwacha" | "kwanza" | "kyat" | "lari" | "lempira" | "leva" | "manat" | "markka"
        | "metical" | "ngultrum" | "ouguiya" | "pataca" | "peseta" | "pula" | "quetzal" | "quetzales" | "riel"
        | "rufiyaa" | "schilling" | "somoni" | "tugrik" | "centime" | "satoshi" => OTHER,
        _ => return None,
    })
}

/// Names that are ordinary words too.
pub(super) fn doubtful_name(word: &str) -> Option<&'static str> {
    Some(match word {
        "won" => "KRW KPW",
        "real" | "reals" => "BRL",
        "rand" | "rands" => "ZAR",
        "dong" => "VND",
        "sol" | "soles" => "PEN",
        "crown" | "crowns" => CROWNS,
        "marks" | "dram" | "drams" | "kip" | "lek" | "lev" | "som" => OTHER,
        _ => return None,
    })
}

pub(super) fn country(word: &str) -> Option<&'static str> {
    Some(match word {
        "american" | "usa" => "USD",
        "canadian" | "canada" => "CAD",
        "australian" | "australia" | "aussie" | "aus" => "AUD",
        "nz" | "kiwi" => "NZD",
        "singapore" | "singaporean" => "SGD",
        "hk" => "HKD",
        "taiwan" | "taiwanese" => "TWD",
        "jamaican" => "JMD",
        "mexican" => "MXN",
        "argentine" | "argentinian" => "ARS",
        "chilean" => "CLP",
        "colombian" => "COP",
        "philippine" => "PHP",
        "brazilian" => "BRL",
        "british" | "uk" => "GBP",
        "egyptian" => "EGP",
        "swiss" => "CHF",
        "swedish" => "SEK",
        "norwegian" => "NOK",
        "danish" => "DKK",
        "icelandic" => "ISK",
        "czech" => "CZK",
        "polish" => "PLN",
        "hungarian" => "HUF",
        "turkish" => "TRY",
        "russian" => "RUB",
        "israeli" => "ILS",
        "saudi" => "SAR",
        "uae" | "emirati" => "AED",
        "kuwaiti" => "KWD",
        "kenyan" => "KES",
        "nigerian" => "NGN",
        "indian" => "INR",
        "pakistani" => "PKR",
        "japanese" => "JPY",
        "chinese" => "CNY",
        "korean" => "KRW",
        "thai" => "THB",
        "malaysian" => "MYR",
        "indonesian" => "IDR",
        _ => return None,
    })
}

/// The letters that go with a dollar sign, as in "NZ$".
pub(super) fn initials(word: &str) -> &'static str {
    match word {
        "us" | "u" | "usd" => "USD",
        "c" | "ca" | "can" | "cad" | "cdn" => "CAD",
        "a" | "au" | "aus" | "aud" => "AUD",
        "nz" => "NZD",
        "s" | "sg" => "SGD",
        "hk" => "HKD",
        "nt" => "TWD",
        "r" => "BRL",
        "mx" | "mex" => "MXN",
        _ => OTHER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_found() {
        for listed in [CODES, CODES_THAT_ARE_WORDS, DOLLARS, PESOS, POUNDS, RUPEES, CROWNS].join(" ").split(' ') {
            assert_eq!(code(&listed.to_lowercase()), Some(listed));
        }
    }
}
