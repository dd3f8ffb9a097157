//! Functions, loops, ranges, superblocks and the cheapest place for a checkpoint.

use crate::program::Program;
use brownout_analysis::{Entry, Function, LiveRange};
use brownout_firmware::testing::ElfBuilder;
use brownout_isa::Register;
use brownout_units::{Address, Span};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const NESTED: &str = "
    call #f; br #exit
    f: mov #0, r12; mov #3, r10
    .outer: mov #4, r11
    .inner: add r10, r12; bit #1, r12; jz .even
    .odd: add #1, r12
    .even: sub #1, r11; .inner_latch: jnz .inner
    .tail: sub #1, r10; .outer_latch: jnz .outer
    .done: ret";

fn block<'a>(
    program: &Program,
    function: &'a Function,
    label: &str,
) -> &'a brownout_analysis::Block {
    function
        .blocks
        .iter()
        .find(|block| block.start() == program.at(label))
        .expect(label)
}

#[test]
fn loops_nest_and_a_join_is_dominated_by_its_fork() {
    let program = Program::stripped(NESTED);
    let f = program.function("f");
    let depths = ["f", ".outer", ".inner", ".odd", ".tail", ".done"]
        .map(|label| block(&program, &f, label).loop_depth);
    assert_eq!(depths, [0, 1, 2, 2, 1, 0]);
    let dominator = block(&program, &f, ".even")
        .dominator
        .map(|index| f.blocks[index].start());
    assert_eq!(dominator, Some(program.at(".inner")));
    assert_eq!(
        program.analysis.latches(),
        [program.at(".inner_latch"), program.at(".outer_latch")]
    );
    assert_eq!(program.analysis.returns(), [program.at(".done")]);
}

#[test]
fn a_cycle_with_two_entries_has_a_latch_but_is_no_natural_loop() {
    let program = Program::new("jz .b; .a: add #1, r12; .b: sub #1, r5; jnz .a; br #exit");
    assert_eq!(program.analysis.latches().len(), 1);
    assert!(program.function("start").loops.is_empty());
}

#[test]
fn shared_code_with_no_symbol_is_a_function_of_its_own() {
    let program = Program::stripped(
        "call #f; call #g; br #exit; f: jmp .tail; g: nop; .tail: ret; isr: reti",
    );
    let entries = ["f", ".tail", "isr"].map(|label| program.function(label).entry);
    assert_eq!(entries, [Entry::Call, Entry::Jump, Entry::Interrupt]);
}

#[test]
fn uses_weigh_four_to_the_loop_depth() {
    let program = Program::new(NESTED);
    let webs = program.function("f").webs(Register::new(10));
    let [web] = &webs[..] else { panic!("{webs:?}") };
    assert_eq!(
        (web.weighted_uses, web.definitions, web.blocks),
        (16 + 4, 2, 5)
    );
    assert_eq!(
        web.range.segments(),
        [Span::between(program.at(".outer"), program.at(".done"))]
    );
}

#[test]
fn a_register_that_is_used_again_holds_separate_values() {
    let program = Program::new("mov #1, r5; mov r5, r12; mov #2, r5; add r5, r12; br #exit");
    let webs = program.function("start").webs(Register::new(5));
    let shapes: Vec<_> = webs
        .iter()
        .map(|web| (web.definitions, web.blocks))
        .collect();
    assert_eq!(shapes, [(1, 1), (1, 1)]);
}

#[test]
fn spans_that_touch_merge_into_one_segment() {
    let range = |bits: u32| -> LiveRange {
        (0..6)
            .rev()
            .filter(|n| bits >> n & 1 == 1)
            .map(|n| Span::new(Address(2 * n), 2))
            .collect()
    };
    for a in 0..64 {
        assert_eq!(
            range(a).segments().len() as u32,
            (a & !(a << 1)).count_ones()
        );
    }
}

#[test]
fn a_superblock_stays_in_its_loop_and_ends_at_a_join() {
    let program = Program::new(
        "call #f; br #exit
         f: mov #0, r12
         .head: cmp r10, r11; .test: jnz .body
         .out: add r9, r12; ret
         .body: add @r11+, r12; .back: jmp .head",
    );
    let f = program.function("f");
    let superblocks = f.superblocks();
    let starts = |blocks: &[usize]| {
        blocks
            .iter()
            .map(|&index| f.blocks[index].start())
            .collect::<Vec<_>>()
    };
    let path = superblocks
        .iter()
        .find(|path| path.blocks.len() > 1)
        .unwrap();
    assert_eq!(
        starts(&path.blocks),
        [program.at(".head"), program.at(".body")]
    );
    assert_eq!(path.inputs.to_string(), "r10 r11 r12");
    let exits: Vec<_> = path
        .exits
        .iter()
        .map(|exit| (exit.from, exit.to, exit.live.to_string()))
        .collect();
    let exit = |from, to, live: &str| (program.at(from), Some(program.at(to)), live.to_owned());
    assert_eq!(
        exits,
        [
            exit(".test", ".out", "r9 r12"),
            exit(".back", ".head", "r9 r10 r11 r12")
        ]
    );
    assert_eq!(superblocks.len(), 3);
}

#[test]
fn the_cheapest_place_is_shallow_and_on_every_iteration() {
    let program = Program::new(NESTED);
    let f = program.function("f");
    assert_eq!(f.cheapest_place().address, program.at("f"));
    assert_eq!(
        f.cheapest_place_in(&f.loops[0]).address,
        program.at(".outer")
    );

    // Less is live at `.rare`, but an iteration can miss it.
    let program = Program::new(
        ".loop: bit r6, r5; jz .next; .rare: mov #0, r5; mov #0, r6; .next: sub #1, r12; jnz .loop; br #exit",
    );
    let start = program.function("start");
    assert_eq!(
        start.cheapest_place_in(&start.loops[0]).address,
        program.at(".loop")
    );
}

#[test]
fn in_random_bytes_each_instruction_found_is_in_one_block_of_one_superblock() {
    for seed in 0..40 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Plain noise soon meets an illegal word, so much of it is calls, pushes and writes to PC and SP.
        let mut word = || match random.random_range(0..12) {
            0 => 0x12b0,
            1 | 2 => random.random_range(0x4400..0x5400) & !1,
            3 => random.random_range(0x4000..=u16::MAX) & !14,
            4 => 0x1200 + random.random_range(0..16),
            5 => 0x4130 + random.random_range(0..16),
            _ => random.random_range(0x2000..=u16::MAX),
        };
        let words: Vec<u16> = (0..0x800).map(|_| word()).collect();
        let elf = ElfBuilder::new().code(0x4400, &words).reset(0x4400);
        let Program {
            firmware, analysis, ..
        } = Program::of(elf.firmware(), Default::default());

        let mut listed = Vec::new();
        for function in analysis.functions(&firmware) {
            let blocks = function
                .superblocks()
                .into_iter()
                .flat_map(|path| path.blocks);
            listed.extend(
                blocks
                    .flat_map(|block| &function.blocks[block].steps)
                    .map(|step| step.address),
            );
            assert!(analysis.reaches(function.cheapest_place().address));
        }
        listed.sort();
        let reached = (0x4400..0x1_0000)
            .map(Address)
            .filter(|&pc| analysis.reaches(pc));
        assert_eq!(listed, reached.collect::<Vec<_>>(), "seed {seed}");
    }
}
