//! `io.combwise.bindings.Scans`: what the driver of a spread job does.

use std::collections::BTreeMap;
use std::sync::Once;

use combwise_core::{Context, Result, Summary};
use combwise_jobs::spread::{self, Cluster, Options, Origin, Sizing, Work};
use combwise_scan::{JobAccess, Location, Source, Storage, Warehouse};
use jni::objects::{JByteArray, JClass, JObject, JObjectArray};
use jni::refs::Global;
use jni::sys::jlong;
use jni::{Env, EnvUnowned, JavaVM, jni_sig, jni_str};
use serde::Deserialize;
use serde_json::json;

use crate::arrays::{Arrays, read_all, read_json, write_all};
use crate::guard::{Fallible, guard};
use crate::result;
use crate::summaries::read_type;

/// Everything that a call may say. Each function reads what it needs.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    /// Without it, files are read as the host's configuration says.
    access: Option<JobAccess>,
    options: BTreeMap<String, String>,
    address: String,
    is_warehouse: bool,
    hints: Vec<String>,
    sizing: Option<Sizing>,
    pub columns: Vec<usize>,
    pub budget: usize,
    pub threads: usize,
}

impl Request {
    /// From here on there may be threads, and unloading the library under them would end the JVM.
    pub fn read(env: &Env, class: &JClass, json: &JByteArray) -> Fallible<Self> {
        static PINNED: Once = Once::new();
        let pin = env.new_global_ref(class)?;
        PINNED.call_once(|| std::mem::forget(pin));
        read_json(env, json)
    }

    pub fn storage(&self) -> Storage {
        self.access.clone().map(Storage::for_job).unwrap_or_default()
    }

    pub fn options(&self) -> Result<Options> {
        Options::parse(&self.options)
    }

    pub fn source(&self) -> Result<Source> {
        Ok(Source::new(&self.storage(), Location::parse(&self.address)?))
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_find<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
) -> Arrays<'local> {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        let (source, options) = (request.source()?, request.options()?);
        let sources = match request.is_warehouse {
            true => Warehouse::list(&source.storage, &source.location)?.tables,
            false => vec![source],
        };
        let origin = |source| Ok(serde_json::to_vec(&Origin::of_path(source, &options)?)?);
        write_all(env, &sources.iter().map(origin).collect::<Fallible<Vec<_>>>()?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_outline<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
    origin: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let options = Request::read(env, &class, &request)?.options()?;
        let origin: Origin = read_json(env, &origin)?;
        let fields = origin.columns()?;
        let column = |at: usize| {
            json!({"position": at, "name": fields[at].name, "type": fields[at].hive_type.to_string(),
                "spark_type": fields[at].hive_type.in_spark()})
        };
        let columns: Vec<_> = origin.select(&options)?.into_iter().map(column).collect();
        let outline =
            json!({"name": origin.name(), "sql_name": origin.sql_name(), "columns": columns});
        Ok(env.byte_array_from_slice(&serde_json::to_vec(&outline)?)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_plan<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
    origin: JByteArray<'local>,
) -> Arrays<'local> {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        let (origin, sizing) = (read_json::<Origin>(env, &origin)?, request.sizing);
        let (filter, sizing) = (request.options()?.filter, sizing.ok_or("no sizing was given")?);
        let plan = origin.plan(&request.storage(), filter, &request.hints, sizing)?;
        let tasks = plan.tasks.iter().map(serde_json::to_vec);
        let all = [serde_json::to_vec(&plan.bytes)].into_iter().chain(tasks);
        write_all(env, &all.collect::<Result<Vec<_>, _>>()?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_joins<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    request: JByteArray<'local>,
    origins: Arrays<'local>,
    cluster: JObject<'local>,
    result_type: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let request = Request::read(env, &class, &request)?;
        let origins = read_all(env, &origins)?;
        let origins = origins.iter().map(|json| serde_json::from_slice(json));
        let origins = origins.collect::<Result<Vec<Origin>, _>>()?;
        let cluster = JavaCluster { vm: env.get_java_vm()?, object: env.new_global_ref(&cluster)? };
        let found = spread::joins(&origins, &request.options()?, request.budget, &cluster)?;
        let mut found = serde_json::to_value(found)?;
        // A table needs one shape, so a key is always a list.
        for join in found.as_array_mut().into_iter().flatten() {
            for side in ["left", "right"] {
                let name = join[side].as_object_mut().and_then(|side| side.remove("column"));
                name.into_iter().for_each(|name| join[side]["columns"] = json!([name]));
            }
        }
        let bytes = result::encode(&found, &read_type(env, &result_type)?)?;
        Ok(env.byte_array_from_slice(&bytes)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_shrink<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    summary: JByteArray<'local>,
    bytes: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let mut summary = Summary::from_bytes(&env.convert_byte_array(&summary)?)?;
        Ok(env.byte_array_from_slice(&summary.to_bytes_within(bytes.try_into()?))?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Scans_assemble<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    names: Arrays<'local>,
    summaries: Arrays<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let names = read_all(env, &names)?.into_iter().map(String::from_utf8);
        let names = names.collect::<Result<Vec<_>, _>>()?;
        let whole = Summary::stored_struct(names.into_iter().zip(read_all(env, &summaries)?))?;
        Ok(env.byte_array_from_slice(&whole)?)
    })
}

struct JavaCluster {
    vm: JavaVM,
    object: Global<JObject<'static>>,
}

impl Cluster for JavaCluster {
    fn run(&self, table: usize, work: &Work) -> Result<Vec<Vec<u8>>> {
        let call = |env: &mut Env| -> Fallible<_> {
            let json = env.byte_array_from_slice(&serde_json::to_vec(work)?)?;
            let (count, exact) = (i32::try_from(work.count())?, work.must_stay_exact());
            let arguments =
                [i32::try_from(table)?.into(), (&json).into(), count.into(), exact.into()];
            let signature = jni_sig!("(I[BIZ)[[B");
            let reply = env.call_method(&self.object, jni_str!("run"), signature, &arguments)?;
            let reply = env.cast_local::<JObjectArray<JByteArray>>(reply.l()?)?;
            read_all(env, &reply)
        };
        // What Java throws stays pending, and so becomes the exception of the whole call.
        self.vm.with_local_frame(8, call).context(|| "running tasks")
    }
}
