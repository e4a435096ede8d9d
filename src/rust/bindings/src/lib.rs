//! Borrows R's memory, runs a call of the core and returns values. No algorithms.

use extendr_api::prelude::*;

mod allocation;
mod clusters;
mod conditions;
mod connectivity;
mod convert;
mod distance;
mod embed;
mod expression;
mod failure;
mod files;
mod genes;
mod measure;
mod model;
mod projection;
mod record;
mod schema;
mod session;
mod simulate;
mod trajectory;
mod trends;

extendr_module! {
    mod escortr;
    use embed;
    use clusters;
    use distance;
    use expression;
    use files;
    use genes;
    use measure;
    use conditions;
    use connectivity;
    use projection;
    use session;
    use trajectory;
    use trends;
    use simulate;
    use model;
}
