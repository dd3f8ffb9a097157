//! Tests of the machine. Expected values follow from TI's user's guides unless they say otherwise.

mod agreement;
mod board;
mod cache;
mod changing_code;
mod cuts;
mod dma;
mod images;
mod instructions;
mod interrupts;
mod outside;
mod waiting;
