//! Times the endpoints, console pages and commands that no other benchmark covers, in a small hotel
//! and then in one with fifty times the rooms and bookings.

mod calls;
mod property;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use reqwest::Method;
use roomnight_testkit::Stack;

use self::property::Property;
use crate::{console::Console, load::Timings};

/// The room type count and room count of each hotel.
const SIZES: [(usize, usize); 2] = [(2, 20), (20, 1000)];
const MAX_REPEATS: usize = 21;
const TIME_LIMIT_PER_CALL: Duration = Duration::from_secs(1);

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let console = Console::sign_in(stack).await;
    let (mut medians, mut failures) = (Vec::new(), BTreeMap::new());
    for (room_types, rooms) in SIZES {
        let property = Property::create(stack, room_types, rooms).await;
        let medians = medians.push_mut(Vec::new());
        for call in calls::iter_calls() {
            let (start, mut times) = (Instant::now(), Vec::new());
            while times.len() < MAX_REPEATS && start.elapsed() < TIME_LIMIT_PER_CALL {
                let expanded_call = property.expand_placeholders(call);
                let start = Instant::now();
                let result = execute_call(stack, &property, &console, &expanded_call).await;
                times.push(start.elapsed());
                failures.extend(result.err().map(|failure| (call, failure)));
            }
            medians.push(Timings::from_sequential(times).median_ms());
        }
    }

    let mut rows: Vec<_> = calls::iter_calls().zip(medians[0].iter().zip(&medians[1])).collect();
    rows.sort_by(|(_, (_, one)), (_, (_, other))| other.total_cmp(one));
    println!("{:>8}{:>9}   median ms, the slowest first", "small", "large");
    for (call, (small, large)) in rows {
        println!("{small:>8.1}{large:>9.1}   {call:.100}");
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

async fn execute_call(
    stack: &Stack,
    property: &Property,
    console: &Console,
    call: &str,
) -> Result<(), String> {
    let (verb, rest) = call.split_once(' ').unwrap();
    let request = match verb {
        "roomnight" => {
            let output = stack.run_command(&Vec::from_iter(rest.split(' '))).await;
            return if output.status.success() { Ok(()) } else { Err(format!("{output:?}")) };
        }
        "console" => console.get_page(rest),
        method => {
            let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
            let request = property.client.request(method.parse::<Method>().unwrap(), path);
            request.header("Content-Type", "application/json").body(body)
        }
    };
    let reply = request.await;
    if reply.status < 300 { Ok(()) } else { Err(format!("{} {}", reply.status, reply.body)) }
}
