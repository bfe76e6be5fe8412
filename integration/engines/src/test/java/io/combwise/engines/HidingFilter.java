package io.combwise.engines;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.DefaultMetaStoreFilterHookImpl;

/** An authoriser that silently leaves every table out of a listing. */
public final class HidingFilter extends DefaultMetaStoreFilterHookImpl {
  public HidingFilter(Configuration conf) {
    super(conf);
  }

  @Override
  public List<String> filterTableNames(String catalog, String database, List<String> names) {
    return new ArrayList<>();
  }
}
