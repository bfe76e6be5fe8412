//! The kinds of entity and relationship: Atlas's stock ones, and ours.
//! Ours are permanent once published: only optional attributes can be added.

pub const DATABASE: &str = "hive_db";
pub const TABLE: &str = "hive_table";
pub const COLUMN: &str = "hive_column";
pub const STORAGE: &str = "hive_storagedesc";
pub const PROCESS: &str = "hive_process";
pub const EXECUTION: &str = "hive_process_execution";
pub const COLUMN_LINEAGE: &str = "hive_column_lineage";
pub const TABLE_DDL: &str = "hive_table_ddl";
pub const DATABASE_DDL: &str = "hive_db_ddl";

pub const DATABASE_DETAILS: &str = "combwise_database";
pub const TABLE_DETAILS: &str = "combwise_table";
pub const PARTITION: &str = "combwise_partition";
pub const READS: &str = "combwise_reads";
pub const WRITE: &str = "combwise_write";

/// One of our kinds of entity. All its attributes are optional.
pub struct Kind {
    pub name: &'static str,
    pub supertype: &'static str,
    pub description: &'static str,
    /// Each name with its Atlas type.
    pub attributes: &'static [(&'static str, &'static str)],
}

pub const OUR_KINDS: &[Kind] = &[
    Kind {
        name: DATABASE_DETAILS,
        supertype: "Asset",
        description: "Which metastore a Hive database is in, and when it last changed",
        attributes: &[("metastore", "string"), ("changedAt", "long"), ("dropped", "boolean")],
    },
    Kind {
        name: TABLE_DETAILS,
        supertype: "Asset",
        description: "The identity, size and partitions of a Hive table",
        attributes: &[
            ("tableName", "string"),
            ("catalogName", "string"),
            ("metastore", "string"),
            ("changedAt", "long"),
            ("dropped", "boolean"),
            ("tableGuid", "string"),
            ("bucketingVersion", "int"),
            ("rowCount", "long"),
            ("sizeBytes", "long"),
            ("fileCount", "long"),
            ("lastWriteTime", "date"),
            ("lastWriteKind", "string"),
        ],
    },
    Kind {
        name: PARTITION,
        supertype: "DataSet",
        description: "A partition of a Hive table",
        attributes: &[
            ("tableName", "string"),
            ("partitionValues", "array<string>"),
            ("createTime", "date"),
            ("location", "string"),
            ("inputFormat", "string"),
            ("outputFormat", "string"),
            ("serializationLib", "string"),
            ("numBuckets", "int"),
            ("rowCount", "long"),
            ("sizeBytes", "long"),
            ("fileCount", "long"),
            ("lastWriteTime", "date"),
            ("lastWriteKind", "string"),
        ],
    },
    Kind {
        name: READS,
        supertype: "Asset",
        description: "How many statements on one host have read a Hive table",
        attributes: &[("readCount", "long"), ("lastReadTime", "date"), ("lastSequence", "long")],
    },
    Kind {
        name: WRITE,
        supertype: "Asset",
        description: "What one execution of a statement wrote to one Hive table",
        attributes: &[
            ("tableName", "string"),
            ("writeType", "string"),
            ("partitionNames", "array<string>"),
        ],
    },
];

#[derive(Debug, PartialEq, Eq)]
pub struct Relationship {
    pub name: &'static str,
    pub category: Category,
    /// The kind and the attribute of each side. The parent is the container, if there is one.
    pub parent: (&'static str, &'static str),
    pub child: (&'static str, &'static str),
    pub many_children: bool,
    pub many_parents: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Association,
    Aggregation,
    /// The parent owns its children, which are deleted with it.
    Composition,
}

/// A relationship as one side sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Children(&'static Relationship),
    Parent(&'static Relationship),
}

impl End {
    pub fn relationship(self) -> &'static Relationship {
        let (Self::Children(relationship) | Self::Parent(relationship)) = self;
        relationship
    }

    pub fn attribute(self) -> &'static str {
        match self {
            Self::Children(relationship) => relationship.parent.1,
            Self::Parent(relationship) => relationship.child.1,
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Children(relationship) => Self::Parent(relationship),
            Self::Parent(relationship) => Self::Children(relationship),
        }
    }

    pub fn is_list(self) -> bool {
        match self {
            Self::Children(relationship) => relationship.many_children,
            Self::Parent(relationship) => relationship.many_parents,
        }
    }
}

type Side = (&'static str, &'static str);

impl Relationship {
    pub const fn one_to_many(
        name: &'static str,
        category: Category,
        parent: Side,
        child: Side,
    ) -> Self {
        Self { name, category, parent, child, many_children: true, many_parents: false }
    }

    pub const fn owning(name: &'static str, parent: Side, child: Side) -> Self {
        Self::one_to_many(name, Category::Composition, parent, child)
    }

    pub const fn one_to_one(
        name: &'static str,
        category: Category,
        parent: Side,
        child: Side,
    ) -> Self {
        Self { many_children: false, ..Self::one_to_many(name, category, parent, child) }
    }

    const fn lineage(name: &'static str, process: &'static str, data_set: &'static str) -> Self {
        let (parent, child) = (("Process", process), ("DataSet", data_set));
        Self { many_parents: true, ..Self::one_to_many(name, Category::Aggregation, parent, child) }
    }
}

pub static DATABASE_TABLES: Relationship = Relationship::one_to_many(
    "hive_table_db",
    Category::Aggregation,
    (DATABASE, "tables"),
    (TABLE, "db"),
);
pub static TABLE_COLUMNS: Relationship =
    Relationship::owning("hive_table_columns", (TABLE, "columns"), (COLUMN, "table"));
pub static TABLE_PARTITION_KEYS: Relationship =
    Relationship::owning("hive_table_partitionkeys", (TABLE, "partitionKeys"), (COLUMN, "table"));
pub static TABLE_STORAGE: Relationship = Relationship::one_to_one(
    "hive_table_storagedesc",
    Category::Composition,
    (TABLE, "sd"),
    (STORAGE, "table"),
);
pub static TABLE_DDLS: Relationship =
    Relationship::owning("hive_table_ddl_queries", (TABLE, "ddlQueries"), (TABLE_DDL, "table"));
pub static DATABASE_DDLS: Relationship =
    Relationship::owning("hive_db_ddl_queries", (DATABASE, "ddlQueries"), (DATABASE_DDL, "db"));
pub static PROCESS_EXECUTIONS: Relationship = Relationship::owning(
    "hive_process_process_executions",
    (PROCESS, "processExecutions"),
    (EXECUTION, "process"),
);
pub static PROCESS_COLUMN_LINEAGES: Relationship = Relationship::owning(
    "hive_process_column_lineage",
    (PROCESS, "columnLineages"),
    (COLUMN_LINEAGE, "query"),
);
pub static PROCESS_INPUTS: Relationship =
    Relationship::lineage("dataset_process_inputs", "inputs", "inputToProcesses");
pub static PROCESS_OUTPUTS: Relationship =
    Relationship::lineage("process_dataset_outputs", "outputs", "outputFromProcesses");

pub static DETAILS_OF_TABLE: Relationship = Relationship::one_to_one(
    "combwise_table_details",
    Category::Association,
    (TABLE, "combwiseDetails"),
    (TABLE_DETAILS, "table"),
);
/// Partitions hang on the details, because Atlas sends every link of a table to whoever opens it.
pub static TABLE_PARTITIONS: Relationship = Relationship::one_to_many(
    "combwise_table_partitions",
    Category::Aggregation,
    (TABLE_DETAILS, "partitions"),
    (PARTITION, "tableDetails"),
);
pub static TABLE_READS: Relationship =
    Relationship::owning("combwise_table_reads", (TABLE, "combwiseReads"), (READS, "table"));
pub static EXECUTION_WRITES: Relationship = Relationship::owning(
    "combwise_execution_writes",
    (EXECUTION, "combwiseWrites"),
    (WRITE, "execution"),
);

pub static OUR_RELATIONSHIPS: &[&Relationship] =
    &[&DETAILS_OF_TABLE, &TABLE_PARTITIONS, &TABLE_READS, &EXECUTION_WRITES];
