//! `io.combwise.bindings.SummaryScan`: the summaries of one task.

use combwise_jobs::spread::{Stream, Task};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JIntArray};
use jni::sys::jlong;

use crate::arrays::read_json;
use crate::guard::guard;
use crate::handles::Handles;
use crate::scans::Request;

static SCANS: Handles<Stream<(usize, Vec<u8>)>> = Handles::new();

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_SummaryScan_open<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
    task: JByteArray<'local>,
    work: JByteArray<'local>,
) -> jlong {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        let (task, work) = (read_json::<Task>(env, &task)?, read_json(env, &work)?);
        Ok(SCANS.insert(task.summaries(
            request.storage(),
            work,
            request.budget,
            request.threads,
        )?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_SummaryScan_next<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    handle: jlong,
    number_out: JIntArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let Some((number, summary)) = SCANS.with(handle, |stream| Ok(stream.take()?))? else {
            return Ok(JByteArray::null());
        };
        number_out.set_region(env, 0, &[number.try_into()?])?;
        Ok(env.byte_array_from_slice(&summary)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_SummaryScan_close(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
) {
    guard(env, |_| {
        SCANS.close(handle);
        Ok(())
    })
}
