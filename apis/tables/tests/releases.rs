//! A name's signature follows the library's release, and its plan follows the calling convention.

mod common;

use common::{define, find};
use gputrace_apis::plan::{Check, Count, Plan, Returns, Slot};
use gputrace_apis::{Api, Release};

const ANY: [u16; 3] = [0; 3];

fn plan(name: &str, release: [u16; 3]) -> &'static Plan<'static> {
    gputrace_tables::plan(find(name, release).unwrap())
}

fn slots(plan: &Plan) -> Vec<Slot> {
    plan.words.iter().map(|word| word.slot).collect()
}

fn size_of_param(name: &str, release: [u16; 3], index: usize) -> u32 {
    let (catalog, function) = define(name, release);
    catalog.size_of(function.params[index].ty).unwrap()
}

#[test]
fn mem_advise_takes_a_struct_from_cuda_13() {
    assert_eq!(size_of_param("cudaMemAdvise", [12, 9, 0], 3), 4);
    assert_eq!(size_of_param("cudaMemAdvise", [13, 0, 0], 3), 8);
}

#[test]
fn npp_lengths_widen_inside_major_12() {
    let width = |release| size_of_param("nppsOrC_8u_Ctx", release, 3);
    assert_eq!([[11, 8, 0], [12, 0, 0], [12, 2, 3]].map(width), [4; 3]);
    assert_eq!([[12, 2, 5], [12, 4, 1], [13, 0, 1]].map(width), [8; 3]);
}

#[test]
fn unknown_minors_use_the_nearest_release_and_unknown_majors_none() {
    assert_eq!(find("cudaMemAdvise", [12, 99, 0]), find("cudaMemAdvise", [12, 9, 0]));
    assert!(find("cudaBindTexture", [11, 2, 0]).is_some());
    assert_eq!(find("cudaBindTexture", [12, 0, 0]), None);
    assert_eq!(find("cudaMalloc", [99, 0, 0]), None);
    assert_eq!(find("cudaMallo", [12, 0, 0]), None);
    let major = |major| Release { major, ..Release::default() };
    assert!(gputrace_tables::knows(Api::Npp, major(13)));
    assert!(!gputrace_tables::knows(Api::Cudart, major(10)));
    assert!(gputrace_tables::knows(Api::Cuda, major(0)));
}

#[test]
fn a_struct_is_read_at_the_size_its_release_has() {
    let bytes = |release| plan("cudaFuncGetAttributes", release).reads[0].element_bytes;
    assert!(bytes([11, 8, 0]) < bytes([12, 9, 0]));
}

#[test]
fn superseded_per_thread_and_undeclared_names_are_known() {
    for name in [
        "cuMemAlloc",
        "cuMemcpyHtoD_v2_ptds",
        "cuGLGetDevices_v2",
        "clSetCommandQueueProperty",
        "cudaLaunchKernel_ptsz",
        "cudaProfilerStart",
        "nppSetStream",
    ] {
        assert!(find(name, [13, 0, 0]).is_some(), "{name}");
    }
}

#[test]
fn small_structs_travel_in_registers() {
    let launch = plan("cudaLaunchKernel", [12, 0, 0]);
    let registers = (0..6).map(Slot::integer);
    assert_eq!(slots(launch), Vec::from_iter(registers.chain([0, 1].map(Slot::stack))));
    assert_eq!((launch.words[2].mask, launch.stack_words), (0xffff_ffff, 2));

    let complex = plan("nppsAddC_64fc", [11, 8, 0]);
    let expected =
        [Slot::integer(0), Slot::float(0), Slot::float(1), Slot::integer(1), Slot::integer(2)];
    assert_eq!(slots(complex), expected);
    assert!(complex.uses_float_registers);
}

#[test]
fn large_structs_travel_through_memory() {
    let open = plan("cudaIpcOpenMemHandle", [12, 0, 0]);
    assert_eq!((open.stack_words, open.words[9].slot), (8, Slot::integer(1)));

    let create = plan("cudaCreateChannelDesc", [11, 8, 0]);
    assert_eq!(create.result, Returns::Memory { bytes: 20 });
    assert_eq!(slots(create), Vec::from_iter((1..6).map(Slot::integer)));
}

#[test]
fn opencl_plans_lend_withhold_and_guard_the_wait_list() {
    let info = plan("clGetProgramInfo", ANY).reads[0];
    assert!(matches!(info.count, Count::Written { lend: true, bytes: 8, .. }));
    // CL_PROGRAM_SOURCE and CL_PROGRAM_IL
    assert_eq!(info.withheld.unwrap().values, [0x1164, 0x1169]);

    let map = plan("clEnqueueMapImage", ANY);
    assert_eq!(map.status, Check::Written(Slot::stack(5)));
    let overlap = map.overlap.unwrap();
    assert_eq!(overlap.output, Slot::stack(4));
    assert_eq!(map.reads[usize::from(overlap.list)].pointer, Some(Slot::stack(3)));
}

#[test]
fn npp_renumbers_its_statuses_in_13_2() {
    for (release, code) in [([11, 8, 0], -14), ([13, 1, 2], -14), ([13, 2, 0], -16)] {
        let (catalog, or) = define("nppiOrC_8u_C1R_Ctx", release);
        assert_eq!(or.status_name(&catalog, code), Some("NPP_STEP_ERROR"));
    }
}
