//! Shopify's and WooCommerce's exports, in which a row is not simply a product: variants, drafts and sale prices.

use std::collections::HashMap;

use csv::StringRecord;
use jiff::civil::Date;
use wf_lang::Type;
use wf_text::searchable;

use super::cell::quoted;
use super::layout::Layout;
use super::scheme::Scheme;

/// Searchable headers, with the plain headers that each stands for.
const ALIASES: [(&str, &[&str]); 11] = [
    ("variant price", &["price"]),
    ("regular price", &["price"]),
    ("variant sku", &["sku"]),
    ("variant grams", &["weight g"]),
    ("weight value grams", &["weight g"]),
    ("variant inventory qty", &["stock", "quantity", "in stock"]),
    ("inventory quantity", &["stock", "quantity", "in stock"]),
    ("vendor", &["brand"]),
    ("brands", &["brand"]),
    ("product category", &["category"]),
    ("categories", &["category"]),
];
/// What Shopify writes on a product's first row alone. Its metafields are there too.
const OF_THE_PRODUCT: &str =
    "title|body html|description|vendor|product category|type|tags|published|published on online store|status";
/// What a WooCommerce variation does not take from its parent.
const OF_THE_VARIATION: &str = "id|sku|regular price|sale price|date sale price starts|date sale price ends|stock";

pub(super) fn aliases(header: &str) -> &'static [&'static str] {
    let header = searchable(header);
    ALIASES.iter().find(|it| it.0 == header).map_or(&[], |it| it.1)
}

pub(super) enum Listing {
    Offered,
    /// A draft, or a product that the shop keeps out of sight.
    Hidden,
    /// A further image, or the parent of variations.
    NoProduct,
}

#[derive(Clone, Copy)]
enum Shop {
    Shopify,
    WooCommerce,
    Other,
}

pub(super) struct Export {
    shop: Shop,
    /// Searchable.
    headers: Vec<String>,
    /// The price's cell and the sale price's, unless the user has said what the latter is for.
    sale: Option<(usize, usize)>,
    /// The cells that a `Bool` is read from.
    flags: Vec<usize>,
    today: Date,
    /// The rows that later ones refer to.
    parents: HashMap<String, Vec<String>>,
}

impl Export {
    /// `None` for a file whose rows are products as they stand.
    pub(super) fn of(headers: &[String], layout: &Layout, scheme: &Scheme) -> Option<Self> {
        let headers: Vec<String> = headers.iter().map(|it| searchable(it)).collect();
        let has = |names| place(&headers, names).is_some();
        let shop = if has("handle|url handle") && has("title") && has("option 1 value|variant price") {
            Shop::Shopify
        } else if has("regular price") && has("sale price|visibility in catalog") {
            Shop::WooCommerce
        } else {
            Shop::Other
        };
        let is_untold = |cell: &usize| {
            layout.places.iter().flatten().all(|it| it.cell != *cell)
                && scheme.map.iter().all(|it| it.0 != headers[*cell])
        };
        let sale = place(&headers, "regular price|price").zip(place(&headers, "sale price").filter(is_untold));
        let flags = scheme.columns.iter().zip(&layout.places).filter(|it| it.0.ty == Type::Bool);
        let flags = flags.filter_map(|it| Some(it.1.as_ref()?.cell)).collect();
        let is_plain = matches!(shop, Shop::Other) && sale.is_none();
        (!is_plain).then(|| Self { shop, headers, sale, flags, today: scheme.today, parents: HashMap::new() })
    }

    /// Whether the column is used here, though it is no field.
    pub(super) fn reads(&self, header: &str) -> bool {
        self.sale.is_some_and(|(_, sale)| self.headers[sale] == searchable(header))
    }

    /// Makes a plain row of one that is offered. The error says why the row is rejected.
    pub(super) fn complete(&mut self, cells: &mut StringRecord) -> Result<Listing, String> {
        let mut row: Vec<String> = cells.iter().map(|it| it.trim().to_owned()).collect();
        row.resize(self.headers.len(), String::new());
        let withheld = match self.shop {
            Shop::Shopify => self.complete_variant(&mut row),
            Shop::WooCommerce => self.complete_variation(&mut row)?,
            Shop::Other => None,
        };
        if let Some(listing) = withheld {
            return Ok(listing);
        }
        if let Some((price, sale)) = self.sale
            && self.is_on_sale(&row, sale)?
        {
            row[price] = row[sale].clone();
        }
        *cells = row.into();
        Ok(Listing::Offered)
    }

    fn cell<'a>(&self, row: &'a [String], names: &str) -> &'a str {
        place(&self.headers, names).map_or("", |at| &row[at])
    }

    fn says(&self, row: &[String], names: &str, values: &str) -> bool {
        values.split('|').any(|it| it.eq_ignore_ascii_case(self.cell(row, names)))
    }

    fn inherit(&self, row: &mut [String], parent: &[String], is_shared: impl Fn(&str) -> bool) {
        for (at, cell) in row.iter_mut().enumerate().filter(|it| it.1.is_empty() && is_shared(&self.headers[it.0])) {
            cell.clone_from(&parent[at]);
        }
    }

    /// Gives the listing of a row that is not offered.
    fn complete_variant(&mut self, row: &mut [String]) -> Option<Listing> {
        let handle = self.cell(row, "handle|url handle").to_owned();
        let is_further = self.cell(row, "title").is_empty();
        let options = (1..=3).map(|number| self.cell(row, &format!("option {number} value")));
        let options = options.filter(|it| !it.is_empty() && *it != "Default Title").collect::<Vec<_>>().join(" / ");
        if is_further && options.is_empty() && self.cell(row, "variant price|price").is_empty() {
            return Some(Listing::NoProduct);
        }
        match self.parents.get(&handle) {
            Some(first) => self.inherit(row, first, |it| is_in(OF_THE_PRODUCT, it) || it.contains("metafields")),
            // A product's rows stand together, so one is enough to remember.
            None => self.parents = HashMap::from([(handle, row.to_vec())]),
        }
        if self.says(row, "published|published on online store", "false")
            || self.says(row, "status", "draft|archived|unlisted")
        {
            return Some(Listing::Hidden);
        }
        let title = place(&self.headers, "title").filter(|at| !options.is_empty() && !row[*at].is_empty());
        title.into_iter().for_each(|at| row[at] = format!("{} - {options}", row[at]));
        // The apostrophe keeps a spreadsheet from taking it for a number.
        let sku = place(&self.headers, "variant sku|sku");
        sku.into_iter().for_each(|at| row[at] = row[at].trim_start_matches('\'').to_owned());
        if let Some(at) = place(&self.headers, "variant inventory qty|inventory quantity")
            && self.flags.contains(&at)
        {
            let tracker = place(&self.headers, "variant inventory tracker|inventory tracker");
            let is_sold = tracker.is_some_and(|it| row[it].is_empty())
                || self.says(row, "variant inventory policy|continue selling when out of stock", "continue|true");
            let is_left = row[at].parse::<i64>().ok().map(|count| count > 0);
            row[at] = if is_sold { Some(true) } else { is_left }.map(|it| it.to_string()).unwrap_or_default();
        }
        None
    }

    /// Gives the listing of a row that is not offered.
    fn complete_variation(&mut self, row: &mut [String]) -> Result<Option<Listing>, String> {
        let is_hidden = |row: &[String]| {
            self.says(row, "published", "0|-1|false") || self.says(row, "visibility in catalog", "hidden")
        };
        let is_a = |kind: &str| self.cell(row, "type").split(',').any(|it| it.trim() == kind);
        let (is_variable, is_grouped, mut is_out_of_sight) = (is_a("variable"), is_a("grouped"), is_hidden(row));
        let parent = self.cell(row, "parent");
        if is_a("variation") && !parent.is_empty() {
            let unknown = || format!("its parent {} is on no line above it", quoted(parent));
            let parent = self.parents.get(parent).ok_or_else(unknown)?;
            is_out_of_sight |= is_hidden(parent);
            self.inherit(row, parent, |it| !is_in(OF_THE_VARIATION, it));
        }
        if is_variable {
            let keys = [format!("id:{}", self.cell(row, "id")), self.cell(row, "sku").to_owned()];
            self.parents.extend(keys.map(|key| (key, row.to_vec())));
        }
        if let Some(at) = place(&self.headers, "in stock").filter(|at| row[*at] == "backorder") {
            row[at] = "no".into();
        }
        Ok(if is_variable || is_grouped {
            Some(Listing::NoProduct)
        } else {
            is_out_of_sight.then_some(Listing::Hidden)
        })
    }

    /// Some programs write 0 for no sale.
    fn is_on_sale(&self, row: &[String], sale: usize) -> Result<bool, String> {
        if !row[sale].contains(|c: char| c.is_numeric() && c != '0') {
            return Ok(false);
        }
        let day = |names| match self.cell(row, names) {
            "" => Ok(self.today),
            text => (text.split([' ', 'T']).next().and_then(|it| it.parse::<Date>().ok()))
                .ok_or_else(|| format!("its sale's date {} is not written as 2026-03-31", quoted(text))),
        };
        Ok((day("date sale price starts")?..=day("date sale price ends")?).contains(&self.today))
    }
}

fn is_in(names: &str, header: &str) -> bool {
    names.split('|').any(|it| it == header)
}

/// Of the first of these names that is a header.
fn place(headers: &[String], names: &str) -> Option<usize> {
    names.split('|').find_map(|name| headers.iter().position(|it| it == name))
}
