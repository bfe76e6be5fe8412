//! `io.combwise.bindings.BatchScan`: rows, through the Arrow C data interface.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use combwise_jobs::spread::{Rows, Task};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};
use jni::sys::jlong;

use crate::arrays::read_json;
use crate::guard::guard;
use crate::handles::Handles;
use crate::scans::Request;

static SCANS: Handles<Scan> = Handles::new();

/// Java may move what these structs own out of them. Whatever it leaves is released when they are
/// overwritten or dropped.
struct Scan {
    rows: Rows,
    schema: FFI_ArrowSchema,
    batch: FFI_ArrowArray,
}

fn insert(rows: Rows) -> jlong {
    SCANS.insert(Scan { rows, schema: FFI_ArrowSchema::empty(), batch: FFI_ArrowArray::empty() })
}

fn address<T>(of: &mut T) -> jlong {
    std::ptr::from_mut(of).expose_provenance() as jlong
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_BatchScan_openPath<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
) -> jlong {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        Ok(insert(Rows::of_path(&request.source()?, &request.options()?)?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_BatchScan_openTask<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
    task: JByteArray<'local>,
) -> jlong {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        Ok(insert(read_json::<Task>(env, &task)?.rows(&request.storage(), request.columns)?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_BatchScan_schema(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
) -> jlong {
    guard(env, |_| {
        SCANS.with(handle, |scan| {
            scan.schema = scan.rows.empty.data_type().try_into()?;
            Ok(address(&mut scan.schema))
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_BatchScan_next(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
) -> jlong {
    guard(env, |_| {
        SCANS.with(handle, |scan| {
            scan.batch = FFI_ArrowArray::empty();
            let Some(batch) = scan.rows.batches.take()? else { return Ok(0) };
            scan.batch = FFI_ArrowArray::new(&batch.to_data());
            Ok(address(&mut scan.batch))
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_BatchScan_close(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
) {
    guard(env, |_| {
        SCANS.close(handle);
        Ok(())
    })
}
