"""The parameters of `pyspark.sql.functions`. What each function computes is in `simulator.functions`.

PySpark decides parameter by parameter whether a string names a column or is text:

    col       a string names a column, and any other plain value is refused
    +days     a string names a column, and a number is a literal
    !format   everything but a Column is a literal
    scale?    may be left out            offset=1   has a default            *cols   any number
"""

SIGNATURES = {
    "": """cume_dist curdate current_catalog current_database current_date current_schema current_timestamp
        current_timezone current_user dense_rank e input_file_name localtimestamp monotonically_increasing_id
        now percent_rank pi rank row_number session_user spark_partition_id user""",
    "col": """abs acos acosh array_agg array_compact array_distinct array_max array_min array_size ascii asin
        asinh atan atanh avg base64 bin bit_and bit_count bit_length bit_or bit_xor bitwiseNOT bitwise_not
        bool_and bool_or cardinality cbrt char collect_list collect_set cos cosh cot count count_if crc32 csc
        day dayname dayofmonth dayofweek dayofyear degrees every exp explode explode_outer expm1 factorial
        flatten grouping hex hour initcap inline inline_outer isnan isnotnull isnull json_array_length
        json_object_keys kurtosis length ln log10 log1p log2 lower map_entries map_from_entries map_keys
        map_values max md5 mean median min minute month monthname negate negative nullifzero octet_length
        posexplode posexplode_outer positive product quarter quote radians reverse rint sec second sha sha1
        sign signum sin sinh size skewness some soundex sqrt std stddev stddev_pop stddev_samp sum
        sumDistinct sum_distinct tan tanh timestamp_micros timestamp_millis timestamp_seconds toDegrees
        toRadians try_avg try_sum typeof unbase64 unhex unix_date unix_micros unix_millis unix_seconds upper
        var_pop var_samp variance weekday weekofyear year zeroifnull""",
    "*cols": """array arrays_zip coalesce concat create_map greatest grouping_id hash least map_concat
        named_struct stack struct xxhash64""",
    "col *cols": "countDistinct count_distinct",
    "left right": "contains",
    "col1 col2": """array_except array_intersect array_union corr covar_pop covar_samp equal_null ifnull
        map_from_arrays nanvl nullif nvl""",
    "col1 col2 col3": "nvl2",
    # Aggregates and windows.
    "col !deterministic=False": "mode",
    "col ord !k?": "max_by min_by",
    "col !delimiter?": "listagg listagg_distinct string_agg string_agg_distinct",
    "col !rsd?": "approxCountDistinct approx_count_distinct",
    "col !ignorenulls=False": "first last",
    "col !ignoreNulls?": "any_value first_value last_value",
    "col !percentage !frequency=1": "percentile",
    "col !percentage !accuracy=10000": "approx_percentile percentile_approx",
    "col !offset=1 !default=None": "lag lead",
    "col !offset !ignoreNulls=False": "nth_value",
    "!n": "ntile",
    # Numbers.
    "col !scale?": "bround ceil ceiling floor round",
    "col pos": "bit_get getbit",
    "+col1 +col2": "atan2 hypot pow power",
    "+dividend +divisor": "pmod",
    "v min max +numBucket": "width_bucket",
    "+arg1 arg2?": "log",
    "col !fromBase !toBase": "conv",
    "col !numBits": "sha2 shiftLeft shiftRight shiftRightUnsigned shiftleft shiftright shiftrightunsigned",
    "!seed?": "rand randn random uuid",
    "!min !max !seed?": "uniform",
    # Dates and times.
    "date !format": "date_format trunc",
    "!format timestamp": "date_trunc",
    "!field source": "date_part datepart extract",
    "start +days": "date_add date_sub dateadd",
    "start +months": "add_months",
    "date1 date2 !roundOff=True": "months_between",
    "date !dayOfWeek": "next_day",
    "col !format?": "to_date to_timestamp try_to_date",
    "col format?": "to_binary try_to_binary try_to_timestamp",
    "timestamp format?": "to_timestamp_ltz to_timestamp_ntz to_unix_timestamp",
    "timestamp !format?": "from_unixtime",
    "timestamp !tz": "from_utc_timestamp to_utc_timestamp",
    "sourceTz? targetTz sourceTs": "convert_timezone",
    "!unit start end": "timestamp_diff",
    "!unit quantity ts": "timestamp_add",
    "years months days hours mins secs": "make_timestamp_ntz try_make_timestamp_ntz",
    "years months days hours mins secs timezone?": """make_timestamp make_timestamp_ltz try_make_timestamp
        try_make_timestamp_ltz""",
    "+days=0 +hours=0 +mins=0 +secs=0": "make_dt_interval",
    "+years=0 +months=0 +weeks=0 +days=0 +hours=0 +mins=0 +secs=0": "make_interval",
    "+years=0 +months=0": "make_ym_interval",
    "windowColumn": "window_time",
    # Strings.
    "str": "char_length character_length lcase try_url_decode ucase url_decode url_encode",
    "n": "chr",
    "col trim?": "ltrim rtrim trim",
    "str trim?": "btrim",
    "!sep *cols": "concat_ws",
    "!format *cols": "format_string",
    "format *cols": "printf",
    "*inputs": "elt",
    "col !charset": "decode encode",
    "col !d": "format_number",
    "col format": "to_char to_number to_varchar try_to_number",
    "str !substr !start? !occurrence?": "instr",
    "!substr str !pos=1": "locate",
    "substr str start?": "position",
    "src replace +pos +len=-1": "overlay",
    "str +pos +len": "substring",
    "str pos len?": "substr",
    "str !delim !count": "substring_index",
    "str len": "left right",
    "col !len !pad": "lpad rpad",
    "col +n": "repeat",
    "left right !threshold?": "levenshtein",
    "srcCol !matching !replace": "translate",
    "src search replace?": "replace",
    "src delimiter partNum": "split_part",
    "str suffix": "endswith",
    "str prefix": "startswith",
    "str str_array": "find_in_set",
    "str pattern !escapeChar?": "ilike like",
    "col upperChar='X' lowerChar='x' digitChar='n' otherChar=None": "mask",
    "url partToExtract key?": "parse_url try_parse_url",
    "str !pattern +limit=-1": "split",
    "str regexp": "regexp regexp_count regexp_like regexp_substr rlike",
    "str !pattern !idx": "regexp_extract",
    "str regexp !idx?": "regexp_extract_all regexp_instr",
    "string !pattern !replacement !position?": "regexp_replace",
    # Collections.
    "col !value": "array_append array_contains array_position array_prepend map_contains_key",
    "col !element": "array_remove",
    "arr +pos !value": "array_insert",
    "a1 a2": "arrays_overlap",
    "x +start +length": "slice",
    "col !delimiter !null_replacement?": "array_join",
    "col !extraction": "element_at",
    "col extraction": "try_element_at",
    "col +index": "get",
    "col !asc=True": "sort_array",
    "col comparator?": "array_sort",
    "col +count": "array_repeat",
    "start stop step?": "sequence",
    "text pairDelim=',' keyValueDelim=':'": "str_to_map",
    "col f": "exists filter forall map_filter transform transform_keys transform_values",
    "col initialValue merge finish?": "aggregate reduce",
    "left right f": "zip_with",
    "col1 col2 f": "map_zip_with",
    # JSON, and the rest.
    "col !path": "get_json_object",
    "col !*fields": "json_tuple",
    "col !schema !options?": "from_csv from_json",
    "col !options?": "to_csv to_json",
    "!json !options?": "schema_of_json",
    "col !errMsg?": "assert_true",
    "!errMsg": "raise_error",
}

# PySpark's name -> the name that SQL and the registry know.
SQL_NAMES = {
    "approxCountDistinct": "approx_count_distinct",
    "bitwiseNOT": "~",
    "bitwise_not": "~",
    "countDistinct": "count",
    "count_distinct": "count",
    "create_map": "map",
    "listagg_distinct": "listagg",
    "mean": "avg",
    "negate": "negative",
    "pow": "power",
    "random": "rand",
    "shiftLeft": "shiftleft",
    "shiftRight": "shiftright",
    "shiftRightUnsigned": "shiftrightunsigned",
    "string_agg_distinct": "string_agg",
    "sumDistinct": "sum",
    "sum_distinct": "sum",
    "timestamp_add": "timestampadd",
    "timestamp_diff": "timestampdiff",
    "toDegrees": "degrees",
    "toRadians": "radians",
}

# The rest take the parameters that they have in `simulator.functions`. One that is not there can be
# imported, and is refused by name when it is called.
AS_IN_SQL = """
    date_diff date_from_unix_date datediff last_day make_date try_add try_divide try_mod
    try_multiply try_subtract
    aes_decrypt aes_encrypt arrow_udf arrow_udtf bitmap_and_agg bitmap_bit_position bitmap_bucket_number
    bitmap_construct_agg bitmap_count bitmap_or_agg bucket collate collation collect_union count_min_sketch
    counter_diff current_path current_time days from_base32 from_xml histogram_numeric hll_sketch_agg
    hll_sketch_estimate hll_union hll_union_agg hmac hours input_file_block_length input_file_block_start
    is_valid_utf8 is_valid_variant is_variant_null jaro_winkler_similarity java_method kll_merge_agg_bigint
    kll_merge_agg_double kll_merge_agg_float kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float
    kll_sketch_get_n_bigint kll_sketch_get_n_double kll_sketch_get_n_float kll_sketch_get_quantile_bigint
    kll_sketch_get_quantile_double kll_sketch_get_quantile_float kll_sketch_get_rank_bigint
    kll_sketch_get_rank_double kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double
    kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double kll_sketch_to_string_float
    make_time make_valid_utf8 months parse_json randstr reflect regr_avgx regr_avgy regr_count regr_intercept
    regr_r2 regr_slope regr_sxx regr_sxy regr_syy schema_of_csv schema_of_variant schema_of_variant_agg
    schema_of_xml sentences session_window shuffle st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid
    st_srid theta_difference theta_intersection theta_intersection_agg theta_sketch_agg theta_sketch_estimate
    theta_union theta_union_agg time_bucket time_diff time_from_micros time_from_millis time_from_seconds
    time_to_micros time_to_millis time_to_seconds time_trunc timestamp_nanos to_base32 to_time
    to_variant_object to_xml try_aes_decrypt try_make_interval try_parse_json try_reflect try_to_time
    try_validate_utf8 try_variant_array_append try_variant_get try_variant_insert try_variant_set
    tuple_difference_double tuple_difference_integer tuple_difference_theta_double
    tuple_difference_theta_integer tuple_intersection_agg_double tuple_intersection_agg_integer
    tuple_intersection_double tuple_intersection_integer tuple_intersection_theta_double
    tuple_intersection_theta_integer tuple_sketch_agg_double tuple_sketch_agg_integer
    tuple_sketch_estimate_double tuple_sketch_estimate_integer tuple_sketch_summary_double
    tuple_sketch_summary_integer tuple_sketch_theta_double tuple_sketch_theta_integer tuple_union_agg_double
    tuple_union_agg_integer tuple_union_double tuple_union_integer tuple_union_theta_double
    tuple_union_theta_integer udtf unix_nanos unwrap_udt validate_utf8 variant_array_append variant_delete
    variant_get variant_insert variant_set variant_strip_nulls vector_avg vector_cosine_similarity
    vector_inner_product vector_l2_distance vector_norm vector_normalize vector_sum version xpath
    xpath_boolean xpath_double xpath_float xpath_int xpath_long xpath_number xpath_short xpath_string years
"""
