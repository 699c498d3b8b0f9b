use rust_decimal::{Decimal, RoundingStrategy};

/// The one currency of a workflow's `Money`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency([u8; 3]);

impl Default for Currency {
    fn default() -> Self {
        Self(*b"USD")
    }
}

impl Currency {
    pub(crate) fn parse(code: &str) -> Option<Self> {
        let code: [u8; 3] = code.as_bytes().try_into().ok()?;
        code.iter().all(u8::is_ascii_uppercase).then_some(Self(code))
    }

    /// The ISO 4217 code.
    pub fn code(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }

    /// Digits after the decimal point.
    pub fn digits(&self) -> u32 {
        match self.code() {
            "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF" | "UGX" | "VND" | "VUV"
            | "XAF" | "XOF" | "XPF" => 0,
            "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
            _ => 2,
        }
    }

    /// The amount with exactly this currency's digits, or `None` if that would change it.
    pub(crate) fn exact(&self, amount: Decimal) -> Option<Decimal> {
        let mut scaled = amount.normalize();
        scaled.rescale(self.digits());
        (scaled == amount && scaled.scale() == self.digits()).then_some(scaled)
    }

    /// Rounds to the minor unit, halves away from zero, as a till does.
    pub(crate) fn rounded(&self, amount: Decimal) -> Option<Decimal> {
        self.exact(amount.round_dp_with_strategy(self.digits(), RoundingStrategy::MidpointAwayFromZero))
    }

    pub(crate) fn format(&self, amount: Decimal) -> String {
        let plain = amount.abs().to_string();
        let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
        let mut grouped = String::new();
        for (index, digit) in whole.chars().enumerate() {
            if index > 0 && (whole.len() - index) % 3 == 0 {
                grouped.push(',');
            }
            grouped.push(digit);
        }
        let sign = if amount < Decimal::ZERO { "-" } else { "" };
        let symbol = match self.code() {
            "USD" => "$",
            "EUR" => "€",
            "GBP" => "£",
            "JPY" => "¥",
            "INR" => "₹",
            code => return format!("{sign}{grouped}{fraction} {code}"),
        };
        format!("{sign}{symbol}{grouped}{fraction}")
    }
}
