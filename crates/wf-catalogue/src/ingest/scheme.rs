//! The columns that a file of products, or of reviews, can have.

use wf_lang::catalogue::{Catalogue, ID, NAME};
use wf_lang::{Currency, Locale, Name, Type, Workflow};
use wf_text::searchable;

use super::{Options, Part};
use crate::Error;

/// `{}` stands for what an item is called.
const IDS: &str = "sku|product id|item id|{} id|product code|item number|article number|code";
const NAMES: &str = "product name|{} name|item name|title|product title|product|{}|item|model name|model";
const REVIEWS: [(&str, &str); 7] = [
    ("product", "product id|{} id|item id|sku|{}|item|product name|{} name|name"),
    ("text", "review|review text|review body|body|comment|content"),
    (ID, "review id"),
    ("title", "review title|headline|summary"),
    ("rating", "stars|score|star rating"),
    ("author", "reviewer|user|customer|source"),
    ("date", "review date|created at|posted"),
];
pub(super) const PRODUCT: usize = 0;

#[derive(Clone)]
pub(super) struct Column {
    pub(super) name: Name,
    pub(super) ty: Type,
    pub(super) is_required: bool,
    /// Searchable, with its own name first.
    pub(super) names: Vec<String>,
    /// From this place in `names` on, an earlier name is a better one. Before it, they are as good as each other.
    pub(super) ranked_from: usize,
}

#[derive(Clone)]
pub(super) struct Scheme {
    pub(super) part: Part,
    pub(super) columns: Vec<Column>,
    /// Searchable headers, each with its column.
    pub(super) map: Vec<(String, Option<usize>)>,
    pub(super) currency: Currency,
    pub(super) locale: Option<Locale>,
    /// Decides whether a sale is on.
    pub(super) today: jiff::civil::Date,
    /// The keys under which a JSON object may hold the rows.
    pub(super) wrappers: Vec<String>,
}

impl Column {
    fn new<'a>(
        name: &str,
        ty: Type,
        is_required: bool,
        declared: impl Iterator<Item = &'a str>,
        usual: &str,
        catalogue: &Catalogue,
    ) -> Self {
        let mut names: Vec<_> = declared.map(searchable).collect();
        let ranked_from = names.len();
        let usual = usual
            .split_terminator('|')
            .flat_map(|it| catalogue.called.iter().map(|noun| searchable(&it.replace("{}", noun))));
        names.extend(usual);
        Self { name: name.into(), ty, is_required, names, ranked_from }
    }
}

impl Scheme {
    /// Those that the options leave, products first.
    pub(super) fn candidates(
        workflow: &Workflow,
        catalogue: &Catalogue,
        options: &Options,
    ) -> Result<Vec<Self>, Error> {
        let parts =
            [Part::Products, Part::Reviews].into_iter().filter(|it| options.part.is_none_or(|part| part == *it));
        let (fitting, unfit): (Vec<_>, Vec<_>) =
            parts.map(|part| Self::new(part, workflow, catalogue, options)).partition(Result::is_ok);
        if fitting.is_empty() { unfit } else { fitting }.into_iter().collect()
    }

    fn new(part: Part, workflow: &Workflow, catalogue: &Catalogue, options: &Options) -> Result<Self, Error> {
        let columns: Vec<_> = match part {
            Part::Products => (catalogue.fields.values())
                .map(|it| {
                    let usual =
                        [(ID, IDS), (NAME, NAMES)].into_iter().find(|usual| usual.0 == &*it.name).map_or("", |it| it.1);
                    Column::new(
                        &it.name,
                        it.ty.clone(),
                        it.is_required && &*it.name != ID,
                        it.names(),
                        usual,
                        catalogue,
                    )
                })
                .collect(),
            Part::Reviews => (REVIEWS.iter().enumerate())
                .map(|(at, (name, usual))| {
                    Column::new(name, Type::Text(None), at < 2, [*name].into_iter(), usual, catalogue)
                })
                .collect(),
        };
        let mapped = |(header, field): &(String, String)| match columns.iter().position(|it| *it.name == **field) {
            None if !field.is_empty() => {
                let fields = columns.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ");
                Err(Error::Unfit(format!("--map: there is no field `{field}`; the fields are {fields}")))
            }
            column => Ok((searchable(header), column)),
        };
        let map = options.map.iter().map(mapped).collect::<Result<_, _>>()?;
        let wrappers =
            ["products", "reviews", "items", "data", "rows", "records", "results", &catalogue.name].map(str::to_owned);
        let today = workflow.time_zone.to_datetime(jiff::Timestamp::now()).date();
        Ok(Self {
            part,
            columns,
            map,
            currency: workflow.currency,
            locale: workflow.locale,
            today,
            wrappers: wrappers.into(),
        })
    }
}
