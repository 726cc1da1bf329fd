//! The list of the rules, and of the checkers that apply them.

use super::checker::Checker;
use super::*;
use crate::state::Shape;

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

pub struct Entry {
    pub wants: fn(&Shape) -> bool,
    pub new: fn() -> Box<dyn Checker>,
}

const fn entry<C: Checker + Default + 'static>() -> Entry {
    Entry { wants: C::wants, new: || Box::<C>::default() }
}

/// The checkers that still see CUDA calls after a fault: the first.
pub const AFTER_FAULT: u64 = 1;

/// They see a call in this order, so the vaguest come last. There is room for 64.
pub static CHECKERS: &[Entry] = &[
    entry::<faults::Faults>(),
    entry::<driver::Driver>(),
    entry::<releases::Releases>(),
    entry::<kernel_images::KernelImages>(),
    entry::<contexts::AfterFork>(),
    entry::<contexts::StrayContext>(),
    entry::<capture::Capture>(),
    entry::<use_after_free::UseAfterFree>(),
    entry::<freeing::Freeing>(),
    entry::<bounds::Bounds>(),
    entry::<texture_bindings::TextureBindings>(),
    entry::<texture_launches::TextureLaunches>(),
    entry::<texture_lifetime::TextureLifetime>(),
    entry::<npp_arguments::NppArguments>(),
    entry::<npp_memory::NppMemory>(),
    entry::<npp_streams::NppStreams>(),
    entry::<map_arguments::MapArguments>(),
    entry::<map_lifetime::MapLifetime>(),
    entry::<launches::Launches>(),
    entry::<races::Races>(),
    entry::<timing::Timing>(),
    entry::<leaks::Leaks>(),
    entry::<copy_speed::CopySpeed>(),
    entry::<repetition::Repetition>(),
    entry::<utilization::Waits>(),
    entry::<failures::Failures>(),
];
