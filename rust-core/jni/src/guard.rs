//! Turns errors and panics into Java exceptions.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::errors::ThrowRuntimeExAndDefault;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, jni_str};

pub type Fallible<T> = Result<T, Box<dyn Error>>;

/// Runs the body of a native method. On failure, Java sees an exception and ignores the result.
pub fn guard<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Fallible<T>,
) -> T {
    let outcome = env.with_env(|env| -> jni::errors::Result<T> {
        Ok(catch(|| body(env)).unwrap_or_else(|message| {
            // A pending exception, such as running out of heap, is the better explanation.
            if !env.exception_check() {
                let class = jni_str!("io/combwise/bindings/CombwiseException");
                // Throwing always returns an error, which only says that an exception is pending.
                let _ = env.throw_new(class, JNIString::new(message));
            }
            T::default()
        }))
    });
    outcome.resolve::<ThrowRuntimeExAndDefault>()
}

fn catch<T>(body: impl FnOnce() -> Fallible<T>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(panic.downcast_ref::<&str>().copied());
            Err(format!("a bug in Combwise: {}", message.unwrap_or("no message")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        let caught = catch::<()>(|| panic!("row {}", std::hint::black_box(7)));
        assert_eq!(caught.unwrap_err(), "a bug in Combwise: row 7");
    }
}
