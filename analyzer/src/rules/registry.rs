//! The list of the rules, and of the checkers that apply them.

use super::checker::{Checker, Found};
use super::*;
use crate::state::{Call, Origin, Shape, State};

pub static FAMILIES: &[Family] = &[
    Family {
        title: "Failed calls",
        rules: &[&failures::FAILED_CALL, &faults::DEVICE_FAULT, &failures::UNFINISHED_CALL],
    },
    Family {
        title: "Textures",
        rules: &[
            &texture_launches::TEXTURE_OFFSET_IGNORED,
            &texture_bindings::TEXTURE_MISALIGNED,
            &texture_bindings::TEXTURE_PITCH,
            &texture_bindings::TEXTURE_NOT_BOUND,
            &texture_bindings::TEXTURE_FORMAT,
            &texture_lifetime::TEXTURE_MEMORY_FREED,
            &texture_launches::TEXTURE_REBOUND,
            &texture_lifetime::TEXTURE_DESTROYED,
        ],
    },
    Family {
        title: "Versions",
        rules: &[
            &driver::NO_DRIVER,
            &driver::OLD_DRIVER,
            &kernel_images::NO_KERNEL_IMAGE,
            &kernel_images::OLD_PTX,
            &releases::NPP_VERSION,
            &releases::OPENCL_VERSION,
        ],
    },
    Family {
        title: "NPP",
        rules: &[
            &npp_arguments::NPP_NULL_POINTER,
            &npp_arguments::NPP_MISALIGNED,
            &npp_arguments::NPP_SIZE,
            &npp_memory::NPP_HOST_POINTER,
            &npp_arguments::NPP_STEP,
            &npp_memory::NPP_PITCH,
            &npp_streams::NPP_STREAM_CONTEXT,
            &npp_streams::NPP_STREAM_SWITCH,
            &npp_memory::NPP_SCRATCH,
        ],
    },
    Family {
        title: "Mapping",
        rules: &[
            &map_lifetime::NEVER_UNMAPPED,
            &map_lifetime::BAD_UNMAP,
            &bounds::IMAGE_REGION,
            &map_lifetime::OVERLAPPING_MAPS,
            &map_lifetime::USE_WHILE_MAPPED,
            &map_arguments::HOST_ACCESS,
            &map_arguments::MAP_FLAGS,
            &map_arguments::MISSING_PITCH,
            &map_arguments::PADDED_PITCH,
        ],
    },
    Family {
        title: "Lifetime",
        rules: &[
            &leaks::LEAK,
            &freeing::DOUBLE_FREE,
            &use_after_free::USE_AFTER_FREE,
            &freeing::WRONG_FREE,
            &bounds::OUT_OF_BOUNDS,
            &bounds::COPY_DIRECTION,
            &bounds::SUB_BUFFER_MISALIGNED,
        ],
    },
    Family {
        title: "Launches",
        rules: &[
            &launches::LAUNCH_LIMIT,
            &launches::UNEVEN_WORK_GROUPS,
            &launches::ARGUMENT_NOT_SET,
        ],
    },
    Family {
        title: "Order",
        rules: &[
            &races::UNORDERED_ACCESS,
            &races::EARLY_FREE,
            &timing::EARLY_TIMING,
            &capture::CAPTURE_VIOLATION,
            &contexts::CUDA_AFTER_FORK,
            &contexts::STRAY_CONTEXT,
        ],
    },
    Family {
        title: "Speed",
        rules: &[
            &copy_speed::PAGEABLE_COPY,
            &copy_speed::STALLING_COPY,
            &repetition::ALLOCATION_IN_LOOP,
            &repetition::QUERY_IN_LOOP,
            &repetition::BUILD_IN_LOOP,
            &copy_speed::TINY_COPIES,
            &utilization::SYNC_EVERY_LAUNCH,
            &utilization::IDLE_GAP,
            &utilization::LOW_UTILIZATION,
        ],
    },
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|family| family.rules).copied()
}

/// A field for each rather than a list of trait objects: most checkers do less for a call than
/// calling them through a pointer costs.
macro_rules! checkers {
    ($($field:ident: $checker:ty,)*) => {
        #[derive(Default)]
        pub struct Checkers {
            $($field: $checker,)*
        }

        impl Checkers {
            /// A bit for each that wants a pattern's calls.
            pub fn wanting(shape: &Shape, advises: bool) -> u64 {
                let wants = [$((advises || !<$checker>::ONLY_ADVISES) && <$checker>::wants(shape),)*];
                wants.into_iter().rfold(0, |bits, wants| bits << 1 | u64::from(wants))
            }

            #[inline(always)]
            pub fn see(&mut self, wanting: u64, call: &Call, state: &State, found: &mut Found) {
                let mut bits = (0..u64::BITS).map(|bit| wanting >> bit & 1 != 0);
                $(if bits.next() == Some(true) && self.$field.may_find(call, state) {
                    self.$field.see(call, state, found);
                })*
            }

            pub fn finish(&mut self, state: &State, origins: &[Origin], found: &mut Found) {
                $(self.$field.finish(state, origins, found);)*
            }
        }
    };
}

/// The checkers that still see CUDA calls after a fault: the first.
pub const AFTER_FAULT: u64 = 1;

// They see a call in this order, so the vaguest come last. There is room for 64.
checkers! {
    faults: faults::Faults,
    driver: driver::Driver,
    releases: releases::Releases,
    kernel_images: kernel_images::KernelImages,
    after_fork: contexts::AfterFork,
    stray_context: contexts::StrayContext,
    capture: capture::Capture,
    use_after_free: use_after_free::UseAfterFree,
    freeing: freeing::Freeing,
    bounds: bounds::Bounds,
    texture_bindings: texture_bindings::TextureBindings,
    texture_launches: texture_launches::TextureLaunches,
    texture_lifetime: texture_lifetime::TextureLifetime,
    npp_arguments: npp_arguments::NppArguments,
    npp_memory: npp_memory::NppMemory,
    npp_streams: npp_streams::NppStreams,
    map_arguments: map_arguments::MapArguments,
    map_lifetime: map_lifetime::MapLifetime,
    launches: launches::Launches,
    races: races::Races,
    timing: timing::Timing,
    leaks: leaks::Leaks,
    copy_speed: copy_speed::CopySpeed,
    repetition: repetition::Repetition,
    waits: utilization::Waits,
    failures: failures::Failures,
}
