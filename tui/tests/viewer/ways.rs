//! The ways from one place in a trace to another.

use crate::{User, traces};
use gputrace_script::{Script, json};
use gputrace_tui::Input;

fn user() -> User {
    User::opening(&traces::training(), (120, 32))
}

#[test]
fn the_first_questions_take_one_key_each() {
    user().press("s").sees("cudaStreamSynchronize  710 us").sees("stream  NULL");
    user().press("5").sees("▸    9 │     cudaMemset(data, 0, 64);");
    let mut user = user();
    user.press("i").sees("Idle gap 1 of 5: 930 us").press("i").sees("Idle gap 2 of 5: 40.0 us");
    user.press("\x1b").misses("Idle gap").press("\x1b").sees("Start here");
}

#[test]
fn a_launch_and_its_kernel_lead_to_each_other() {
    let mut user = user();
    user.press("3l\n").sees("scale<float>  700 us at 0.003884").sees("device 0, stream 7");
    let kernel = user.screen();
    user.press("x").sees("cudaLaunchKernel  8.00 us at 0.0038").sees("argument 0  0x7f0000000100");
    assert_eq!(user.press("x").screen(), kernel);
    user.press("\n").sees("duration  thread  call").sees("cudaLaunchKernel  8.00 us at 0.0038");
}

#[test]
fn a_range_leads_to_its_first_call() {
    user()
        .press("3h\n")
        .sees("step  730 us")
        .press("\n")
        .sees("cudaLaunchKernel  8.00 us at 0.0038");
}

#[test]
fn a_finding_leads_to_its_moment_and_its_call() {
    user().press("5\n").sees("wide").sees("cudaMemset  1.00 us");
    user().press("5c").sees("duration  thread  call").sees("cudaMemset  1.00 us");
}

#[test]
fn a_rare_slow_call_is_marked_and_zooming_leads_to_it() {
    let mut user = User::opening(&traces::haystack(), (80, 24));
    assert_eq!(user.press("2").screen().matches('▲').count(), 1);
    user.press("g").misses("20.0 us").click("▲").sees("cudaSetDevice  20.0 us");
    user.press("++++++++").sees("▏cudaSetDevice").press("n").sees("cudaSetDevice  200 ns");
    user.press("0").sees("▲");
}

#[test]
fn searches_wrap_around_and_say_when_nothing_matches() {
    let mut user = User::opening(&traces::haystack(), (80, 24));
    user.press("/DEVICE=1\n")
        .sees("cudaSetDevice  20.0 us")
        .press("jj")
        .misses("cudaSetDevice  20.0");
    user.press("n")
        .sees("cudaSetDevice  20.0 us")
        .press("/nothing\n")
        .sees("no call matches nothing");
}

#[test]
fn escape_cancels_a_search() {
    let mut user = User::opening(&traces::haystack(), (80, 24));
    user.press("/device=1").viewer.handle(Input::Enter);
    user.give(Input::Escape).sees("cancelled").misses("20.0 us");
}

#[test]
fn filters_narrow_the_log_and_name_their_mistakes() {
    let mut user = user();
    user.press("fresult:failed\n")
        .sees("cudaMemset cudaErrorInvalidValue")
        .misses("cudaFree devPtr");
    user.press("\x1b").sees("cudaFree devPtr").press("f>250us name:*sync*\n");
    assert_eq!(user.screen().matches("cudaStreamSynchronize stream=").count(), 1);
    user.press("\x1bf>5\n").sees(">5: `5` needs a unit of time").sees("Filter: >5");
}

#[test]
fn the_log_scrolls_across_chunks_without_a_skip() {
    let mut script = Script::new();
    script.chunk_spans = 7;
    for index in 0..300 {
        script.call("cudaSetDevice", json!({"device": index})).thread(100 + index % 3);
    }
    let mut user = User::opening(&script, (80, 24));
    user.press("4");
    for index in 1..300 {
        user.press("j").sees(&format!("device  {index}\n"));
    }
    user.press("g").sees("device  0\n").press("G").give(Input::PageUp).sees("device  287\n");
}

#[test]
fn a_pointers_life_ends_where_its_address_is_used_again() {
    let mut user = user();
    // From a launch, whose argument points into the allocation.
    user.press("/scale\no").sees("Life of device memory 0x7f0000000000, 1.0 MB");
    user.press("g").sees("created  cudaMalloc").sees("used     cudaLaunchKernel");
    user.press("G").sees("freed    cudaFree").sees("used     cudaMemset").misses("created");
}

#[test]
fn an_opencl_buffer_is_followed_from_a_launch_that_does_not_name_it() {
    let (mut script, buffer, kernel, mapped) = (Script::new(), 0x55_0000u64, 0x66_0000, 0x77_0000);
    script.call("clCreateBuffer", json!({"size": 4096})).returns(buffer);
    let argument = json!({"kernel": kernel, "arg_size": 8, "arg_value": buffer});
    script.call("clSetKernelArg", argument);
    script.call("clEnqueueNDRangeKernel", json!({"kernel": kernel, "work_dim": 1})).kernel("blur");
    script.call("clEnqueueMapBuffer", json!({"buffer": buffer, "size": 64})).returns(mapped);
    script.call("clEnqueueUnmapMemObject", json!({"memobj": buffer, "mapped_ptr": mapped}));
    script.call("clReleaseMemObject", json!({"memobj": buffer}));
    let mut user = User::opening(&script, (120, 32));
    user.press("/blur\no").sees("Whose life?").press("G\n").sees("Life of buffer 0x550000");
    for role in ["created", "bound", "mapped", "unmapped", "released"] {
        user.sees(&format!("  {role:9}cl"));
    }
}

#[test]
fn the_mouse_chooses_sorts_zooms_and_selects() {
    let mut user = user();
    user.click("Tables").click("max").sees("▼max").click("max").sees("▲max");
    user.sees("cudaGetDevice  how many").click("cudaFree").sees("cudaFree  how many");
    user.click("cudaFree").sees("cudaFree  90.0 us");
    let lane = user.click("Timeline").position_of("gpu0 stream 7");
    let at = |x| ratatui::layout::Position { x, ..lane };
    let whole = user.screen();
    assert_ne!(user.give(Input::Wheel(at(60), -1)).screen().lines().nth(2), whole.lines().nth(2));
    user.press("0").give(Input::Click(at(18))).give(Input::Drag(at(119)));
    user.sees("126 calls").sees("40 device operations");
}
