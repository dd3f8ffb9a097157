//! The addresses at which something other than an instruction happens.

use super::Goal;
use super::convention::argument_registers;
use super::start_up;
use brownout_analysis::Assumptions;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_isa::Register;
use brownout_runtime::{Occasion, Plan};
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;

/// Where `on_restore` returns to. No part has code there.
pub(crate) const HOOK_RETURN: Address = Address(2);

/// A call to 0x180 + n is system call n of GDB's simulator.
const SYSTEM_CALLS: Span = Span::new(Address(0x180), 0x40);
const EXIT_CALL: Address = Address(0x181);

/// What a failed `assert` calls in newlib, glibc, TI's library and brownout.h, before it prints or
/// spins.
const FAILED_ASSERTIONS: [&str; 5] = [
    "__assert_func",
    "__assert",
    "__assert_fail",
    "_abort_msg",
    "brownout_assertion_failed",
];

/// What the host does on arrival at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    /// Ends the program, with the status in this register.
    Exit(Option<Register>),
    Abort,
    SystemCall(u32),
    /// Serves the debugger request in this buffer.
    DebuggerIo(Address),
}

/// Everything that happens on arrival at one address.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Roles {
    pub(crate) service: Option<Service>,
    pub(crate) checkpoint: Option<Occasion>,
    pub(crate) goal: bool,
    pub(crate) counted: bool,
    pub(crate) idle_loop: bool,
    pub(crate) invariant: bool,
    /// Whether `main` returns here, to start-up code that spins.
    pub(crate) after_main: bool,
}

impl Roles {
    /// The occasion of its checkpoint, if nothing else happens here.
    pub(crate) fn lone_checkpoint(self) -> Option<Occasion> {
        let Self {
            service,
            checkpoint,
            goal,
            counted,
            idle_loop,
            invariant,
            after_main,
        } = self;
        checkpoint.filter(|_| {
            !(service.is_some() || goal || counted || idle_loop || invariant || after_main)
        })
    }
}

#[derive(Default)]
pub(crate) struct Stops(FxHashMap<Address, Roles>);

impl Stops {
    pub(super) fn new(firmware: &Firmware, device: &Device, goals: &[Goal]) -> Self {
        let mut stops = Self::default();
        let symbol = |name| {
            Some(firmware.symbol(name)?.address).filter(|at| at.0 != 0 && at.0 < Address::SPACE)
        };
        let status = Some(argument_registers(firmware)[0]);
        let buffer = ["__CIOBUF__", "_CIOBUF_"].into_iter().find_map(symbol);
        // Where two names share an address, the later one here decides.
        let named = [
            ("C$$IO$$", buffer.map(Service::DebuggerIo)),
            ("abort", Some(Service::Abort)),
            ("C$$EXIT", Some(Service::Exit(None))),
            ("__stop_progExec__", Some(Service::Exit(status))),
            ("_exit", Some(Service::Exit(status))),
            ("exit", Some(Service::Exit(status))),
        ];
        if device.system_calls {
            for address in SYSTEM_CALLS.addresses() {
                let number = address.0 - SYSTEM_CALLS.start.0;
                stops.entry(address).service = Some(Service::SystemCall(number));
            }
            stops.entry(EXIT_CALL).service = Some(Service::Exit(status));
        }
        let assertions = FAILED_ASSERTIONS.map(|name| (name, Some(Service::Abort)));
        for (name, service) in assertions.into_iter().chain(named) {
            if let (Some(address), Some(_)) = (symbol(name), service) {
                stops.entry(address).service = service;
            }
        }
        let is_end = |at| {
            matches!(
                stops.roles(at).service,
                Some(Service::Exit(_) | Service::Abort)
            )
        };
        let takes_status = |at| stops.roles(at).service == Some(Service::Exit(status));
        match start_up::after_main(firmware, device, &is_end, &takes_status) {
            Some(start_up::AfterMain::Exit(address)) => {
                stops.entry(address).service = Some(Service::Exit(start_up::status(firmware)));
                // TI's `exit` ends in `abort`. Both `exit` and the return from `main` are caught
                // earlier, so a run that gets there has really aborted.
                if let Some(abort) = symbol("abort").filter(|&at| Some(at) == symbol("C$$EXIT")) {
                    stops.entry(abort).service = Some(Service::Abort);
                }
            }
            Some(start_up::AfterMain::Spin(address)) => stops.entry(address).after_main = true,
            None => {}
        }
        for &address in goals.iter().flat_map(Goal::places) {
            stops.entry(address).goal = true;
        }
        stops
    }

    pub(super) fn add_plan(&mut self, plan: &Plan) {
        for &(address, occasion) in plan.sites() {
            self.entry(address).checkpoint.get_or_insert(occasion);
        }
        for address in plan.instrumented() {
            self.entry(address);
        }
        if plan.hook().is_some() {
            self.entry(HOOK_RETURN);
        }
    }

    pub(super) fn entry(&mut self, address: Address) -> &mut Roles {
        self.0.entry(address).or_default()
    }

    #[inline]
    pub(crate) fn roles(&self, address: Address) -> Roles {
        self.0.get(&address).copied().unwrap_or_default()
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = Address> {
        self.0.keys().copied()
    }

    /// What the analysis may take for granted about the host.
    pub(super) fn assumptions(&self, firmware: &Firmware, device: &Device) -> Assumptions {
        let end = |at| match self.roles(at).service? {
            Service::Exit(status) => Some((at, status)),
            Service::Abort => Some((at, None)),
            _ => None,
        };
        let spins = self.addresses().filter(|&at| self.roles(at).after_main);
        let spins = spins.map(|at| (at, start_up::status(firmware)));
        let mut ends: Vec<_> = self.addresses().filter_map(end).chain(spins).collect();
        ends.sort_by_key(|&(at, _)| at);
        Assumptions {
            vectors: device.vectors,
            ends,
            host_calls: if device.system_calls {
                SYSTEM_CALLS
            } else {
                Span::default()
            },
            entries: firmware
                .symbol(Plan::HOOK)
                .map(|symbol| symbol.address)
                .into_iter()
                .collect(),
        }
    }
}
