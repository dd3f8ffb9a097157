//! Searches a state graph to a fixed point, fewest failures first. It knows nothing of the machine
//! that it explores.
//!
//! A [`Model`] says how to go from one state to the next, and which other choices there were. A new
//! state is *covered* by an explored one if the two agree on the explored one's *live set*: all
//! that any explored future of it uses before writing. Live sets grow as the search goes on, and
//! the covers that relied on one are then tried again. An empty work list is a proof.
//!
//! Internal to brownout: any release may change this API.

mod graph;
mod index;
mod locations;
mod model;
mod search;

pub use index::Index;
pub use locations::{Location, Locations};
pub use model::{Edge, Model, Offer, Price, States, Target};
pub use search::{Explored, Reach, search};
