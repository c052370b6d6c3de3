"""Splink on DuckDB, trained and run as its README shows, on tables that are already aligned. Arguments: OUT TABLE..."""

import sys

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

out, *files = sys.argv[1:]
connection = duckdb.connect()
database = DuckDBAPI(connection)
for number, file in enumerate(files):
    connection.read_csv(file).to_table(f"people{number}")
settings = SettingsCreator(
    link_type="link_only",
    unique_id_column_name="row",
    additional_columns_to_retain=["source"],
    comparisons=[
        compare.JaroWinklerAtThresholds("first", [0.9, 0.7]).configure(term_frequency_adjustments=True),
        compare.JaroWinklerAtThresholds("last", [0.9, 0.7]).configure(term_frequency_adjustments=True),
        compare.DateOfBirthComparison("dob", input_is_string=False),
        compare.ExactMatch("city").configure(term_frequency_adjustments=True),
        compare.EmailComparison("email"),
    ],
    blocking_rules_to_generate_predictions=[
        block_on("first", "last"),
        block_on("dob", "city"),
        block_on("dob", "first"),
        block_on("dob", "last"),
        block_on("last", "city"),
        block_on("email"),
    ],
)
linker = Linker([database.register(f"people{number}") for number in range(len(files))], settings)
linker.training.estimate_probability_two_random_records_match([block_on("first", "last", "dob")], recall=0.6)
linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
linker.training.estimate_parameters_using_expectation_maximisation(block_on("first", "last"))
linker.training.estimate_parameters_using_expectation_maximisation(block_on("dob", "city"))
pairs = linker.inference.predict(threshold_match_probability=0.9)
clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
clusters.as_duckdbpyrelation().select('source, "row", cluster_id AS key').write_csv(f"{out}/records.csv")
