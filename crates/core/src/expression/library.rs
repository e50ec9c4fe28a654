//! The functions that expressions may call.

use std::sync::{Arc, LazyLock};

use cel::common::types::{CelDouble, CelList, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, RuntimeOptions};
use unicase::UniCase;

use crate::limits;

/// Wrapped around texts that are compared, since labels are equal whatever their letter case.
pub(super) const FOLD: &str = "@fold";

pub(super) static LIBRARY: LazyLock<Arc<Env>> =
    LazyLock::new(|| Arc::new(library().expect("no function is declared twice")));

fn library() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib().with_optional_support(false);
    env.set_options(RuntimeOptions::default().with_max_iterations(limits::EXPRESSION_ITERATIONS));
    env.add_extension(cel::extensions::math)?;
    cel::add_overload!(env, fn pow: (CelDouble, CelDouble) -> CelDouble, name = "math.pow")?;
    cel::add_overload!(env, fn log: (CelDouble) -> CelDouble, name = "math.log")?;
    cel::add_overload!(env, fn fold: (CelString) -> CelString, name = "@fold")?;
    cel::add_overload!(env, fn fold_each: (CelList) -> CelList, name = "@fold")?;
    Ok(env)
}

fn pow(base: &CelDouble, exponent: &CelDouble) -> CelDouble {
    base.powf(**exponent).into()
}

fn log(number: &CelDouble) -> CelDouble {
    number.ln().into()
}

fn fold(text: &CelString<'_>) -> CelString<'static> {
    UniCase::new(text.inner()).to_folded_case().into()
}

fn fold_each(list: &CelList<'_>) -> CelList<'static> {
    let texts = (list.inner().iter()).filter_map(|item| item.downcast_ref::<CelString>());
    let folded = texts.map(|text| Box::new(fold(text)) as Box<dyn Val>);
    folded.collect::<Vec<_>>().into()
}
