//! The module for the guard inside an application. A browser's request needs no JSON.

use std::cell::RefCell;
use std::collections::BTreeMap;

use doorsign_guard::{Middleware, MiddlewareOptions, Sent};
use doorsign_wasm::{Answered, Reply, latin_1, moment, with_input};
use serde::Deserialize;

/// A program that makes a guard for each request must not run out of memory.
const MOST_GUARDS: usize = 256;

thread_local!(static GUARDS: RefCell<BTreeMap<u64, Middleware>> = RefCell::default());

/// Each but the first names a guard by its number, and is answered with `"gone"` if that is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Question {
    New(MiddlewareOptions),
    /// At this time. The bytes are the file.
    Offer(u64, u64),
    /// At this time: the method, host, target, User-Agent and address.
    Judge(u64, u64, [String; 5]),
}

fn answer(guards: &mut BTreeMap<u64, Middleware>, question: Question, bytes: &[u8]) -> Answered {
    match question {
        Question::New(options) => {
            let number = guards.last_key_value().map_or(0, |(last, _)| last + 1);
            guards.insert(number, Middleware::new(&options)?);
            if guards.len() > MOST_GUARDS {
                guards.pop_first();
            }
            Reply::of(&number)
        }
        Question::Offer(number, now) => {
            let Some(guard) = guards.get_mut(&number) else { return Reply::of(&"gone") };
            Reply::of(&guard.offer(bytes, moment(now))?)
        }
        Question::Judge(number, now, [method, host, target, user_agent, address]) => {
            let Some(guard) = guards.get_mut(&number) else { return Reply::of(&"gone") };
            let [host, target, user_agent] = &[host, target, user_agent].map(|text| latin_1(&text));
            let sent = Sent { method: &method, host, target, user_agent, address: &address };
            Reply::of(&guard.judge(&sent, moment(now)))
        }
    }
}

doorsign_wasm::export!(|question, bytes: &[u8]| {
    GUARDS.with_borrow_mut(|guards| answer(guards, question, bytes))
});

#[expect(unsafe_code, reason = "nothing else in a module has this name")]
#[unsafe(no_mangle)]
extern "C" fn is_browser(length: usize) -> u32 {
    with_input(length, Middleware::is_browser).into()
}
