//! All that reading needs of one version of a workflow, short of a model.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use wf_engine::{Doubt, Menu};
use wf_lang::{Json, Type, Workflow};
use wf_text::parse::{self, Find, IdFinder, Setting};
use wf_text::words::tokens;

use crate::classify::Examples;
use crate::figures::Figures;
use crate::read::{Vocabulary, misspellings};

pub(crate) struct Lexicon {
    pub(crate) vocabulary: Vocabulary,
    pub(crate) examples: Arc<Examples>,
    /// Only in a language other than English.
    figures: Option<Figures>,
    /// By pattern.
    finders: HashMap<String, IdFinder>,
    pub(crate) misspellings: HashMap<String, String>,
}

impl Lexicon {
    pub(crate) fn new(workflow: &Workflow) -> Self {
        let vocabulary = Vocabulary::new(workflow);
        let mut finders = HashMap::new();
        let slots = workflow.flows.values().flat_map(|flow| flow.slots.values()).map(|it| &it.ty);
        let params = workflow.flows.values().flat_map(|flow| flow.params.values()).map(|it| &it.ty);
        for ty in slots.chain(params) {
            if let Type::Pattern(pattern) = scalar(ty)
                && !finders.contains_key(&pattern.source)
            {
                finders.extend(IdFinder::new(&pattern.source).map(|finder| (pattern.source.clone(), finder)));
            }
        }
        let examples = Examples::new(workflow, &vocabulary);
        let figures = (!workflow.is_english()).then(|| Figures::new(workflow));
        Self {
            figures,
            misspellings: misspellings(workflow, &examples),
            examples: Arc::new(examples),
            vocabulary,
            finders,
        }
    }

    /// The values of a type in cleaned text. An id that `is_expected` may lack its fixed prefix.
    pub(crate) fn find(&self, menu: &Menu<'_>, text: &str, ty: &Type, is_expected: bool) -> Vec<Find<Json>> {
        let Type::Pattern(pattern) = ty else {
            let mut finds = parse::values(text, ty, Setting { today: menu.today, locale: menu.locale });
            if let Some(figures) = self.figures.as_ref().filter(|_| *ty != Type::Email) {
                let (ids, all) = (self.ids(text), tokens(text, 0..text.len()));
                finds.retain(|find| figures.stands_alone((text, &all), ty, &find.range, &ids));
            }
            return finds;
        };
        let ids = self.finders.get(&pattern.source).map(|finder| finder.find(text, is_expected)).unwrap_or_default();
        let find = |id: parse::Found<String>| Find {
            value: Ok::<_, Doubt>(id.value.into()),
            range: id.range,
            is_distinctive: true,
        };
        ids.into_iter().map(find).collect()
    }

    /// Where any of the workflow's ids stand.
    pub(crate) fn ids(&self, text: &str) -> Vec<Range<usize>> {
        self.finders.values().flat_map(|finder| finder.find(text, false)).map(|it| it.range).collect()
    }
}

/// The type of one value of a slot, which may hold a list of them.
pub fn scalar(ty: &Type) -> &Type {
    if let Type::List(element) = ty.required() { element.required() } else { ty.required() }
}
