//! A program's command line. With no argument it lists its models. `ID [SETTINGS]` runs one.

use std::{env, process};

use serde::{Deserialize, Serialize};

use crate::{Checker, Evidence, Explored, Guarantee, Model, Settings};

/// The runner sets this to a hash of `src/` and of its place, to build a program and to run it.
pub const SOURCE_VARIABLE: &str = "SELVEDGE_SOURCE";

/// The body of a program's `main`. Use it in the crate that includes `src/`.
///
/// Cargo goes by modification times, and after a checkout is copied, by those of the original. But
/// it does rebuild a crate when a variable that the crate reads has changed.
#[macro_export]
macro_rules! serve {
    ($models:expr) => {
        $crate::serve($models, option_env!("SELVEDGE_SOURCE"))
    };
}

#[doc(hidden)]
pub fn serve(models: Vec<Model>, built_from: Option<&str>) {
    if let Ok(source) = env::var(SOURCE_VARIABLE) {
        assert_eq!(built_from, Some(&*source), "this program was built from another source");
    }
    let mut args = env::args().skip(1);
    let Some(id) = args.next() else {
        let listings: Vec<Listing> = models.iter().map(Model::listing).collect();
        return println!("{}", serde_json::to_string(&listings).unwrap());
    };
    let settings = args.next().map_or_else(Settings::default, |json| {
        serde_json::from_str(&json).expect("the second argument is the settings, in JSON")
    });
    let model = models.iter().find(|model| model.id() == id);
    let model = model.unwrap_or_else(|| panic!("no model is called {id:?}"));
    (model.run)(&settings).report()
}

/// All of a [`Model`] but its code.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of `Model`")]
pub struct Listing {
    pub id: String,
    pub checker: Checker,
    pub evidence: Evidence,
    pub guarantees: Vec<Guarantee>,
    pub faults: String,
    pub deep: bool,
}

impl Model {
    /// The name that selects this model alone.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.family, self.name, self.checker)
    }

    fn listing(&self) -> Listing {
        Listing {
            id: self.id(),
            checker: self.checker,
            evidence: self.evidence,
            guarantees: self.guarantees.clone(),
            faults: self.faults.clone(),
            deep: self.deep,
        }
    }
}

impl Explored {
    /// Ends a model's process as a pass.
    pub fn report(self) -> ! {
        println!("{}", serde_json::to_string(&self).unwrap());
        process::exit(0)
    }

    /// Reads a model's output. A run with no executions has explored nothing.
    pub fn parse(output: &str) -> Option<Self> {
        let explored: Self = serde_json::from_str(output.lines().last()?).ok()?;
        (explored.executions > 0).then_some(explored)
    }
}
