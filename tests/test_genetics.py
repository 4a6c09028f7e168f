import gzip

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st
from support import CASES

from helpers.errors import InputError
from helpers.genetics import (
    Genotypes,
    align,
    genotypes,
    polygenic_score,
    read_genotypes,
    read_weights,
)

WEIGHTS = """rsID,chr_name,chr_position,effect_allele,other_allele,effect_weight
rs1,1,100,A,G,0.5
rs2,1,200,C,T,-0.25
rs3,2,300,A,C,1
rs4,2,400,G,A,2
rs5,3,500,A,T,4
rs6,3,600,A,G,8
rs7,4,700,T,C,16
"""
# Name, chromosome, position, the counted allele, the other, and three people's counts.
TYPED = [
    ("rs1", "1", 100, "A", "G", [0, 1, 2]),
    ("rs2", "1", 200, "T", "C", [0, 1, 1]),
    ("rs3", "2", 300, "T", "G", [2, 0, np.nan]),
    ("rs4", "2", 400, "T", "C", [2, 2, 1]),
    ("rs5", "3", 500, "T", "A", [0, 0, 1]),
    ("rs6", "3", 600, "A", "C", [1, 1, 1]),
    ("rs99", "9", 900, "A", "C", [1, 1, 1]),
]
PEOPLE = ["007", "008", "009"]
VCF_HEAD = (
    "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t007\t008\t009\n"
)


def file(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def as_vcf(folder, rows=TYPED):
    calls = {0: "0/0", 1: "0|1", 2: "1/1"}
    lines = [
        f"chr{chrom}\t{pos}\t{name}\t{other}\t{counted}\t.\t.\t.\tGT\t"
        + "\t".join(calls.get(d, "./.") for d in counts)
        for name, chrom, pos, counted, other, counts in rows
    ]
    return file(folder, "typed.vcf", VCF_HEAD + "\n".join(lines) + "\n")


def as_plink(folder):
    *described, counts = zip(*TYPED, strict=True)
    fields = ["sid", "chromosome", "bp_position", "allele_1", "allele_2"]
    to_bed(
        folder / "typed.bed",
        np.array(counts).T,
        dict(zip(fields, described, strict=True), iid=PEOPLE),
    )
    return folder / "typed.bed"


def as_table(folder):
    columns = {f"{name}_{a}(/{b})": counts for name, _, _, a, b, counts in TYPED}
    return file(folder, "typed.csv", pd.DataFrame({"IID": PEOPLE, **columns}).to_csv(index=False))


@pytest.fixture
def weights(tmp_path):
    return read_weights(file(tmp_path, "weights.csv", WEIGHTS))


@pytest.mark.parametrize("write", [as_vcf, as_plink, as_table])
def test_each_format_aligns_swapped_and_flipped_alleles(write, weights, tmp_path):
    aligned = align(read_genotypes(write(tmp_path), weights), weights, least_matched=0.5)
    assert aligned.variants.status.tolist() == [
        "same",
        "swapped",
        "flipped",
        "flipped and swapped",
        "strand-ambiguous",
        "other alleles",
        "missing",
    ]
    assert list(aligned.dosages.index) == PEOPLE
    np.testing.assert_equal(
        aligned.dosages.T.to_numpy(), [[0, 1, 2], [2, 1, 1], [2, 0, np.nan], [0, 0, 1]]
    )
    score = polygenic_score(aligned, pd.Series("female", [*PEOPLE, "untyped"]))
    np.testing.assert_equal(score.to_numpy(), [1.5, 0.25, np.nan, np.nan])  # 009 has 3 calls of 4


def test_a_missing_call_counts_as_twice_the_frequency_and_sexes_have_their_own_weights(
    weights, tmp_path
):
    weights["weight_male"] *= 10
    typed = read_genotypes(as_plink(tmp_path), weights)
    aligned = align(typed, weights, keep_ambiguous=True, least_matched=0.5)
    score = polygenic_score(aligned, pd.Series(["male", "female"], ["009", "007"]))
    assert score.tolist() == [10 * (1 - 0.25 + 1 + 2 + 4), 1.5 + 8]


def test_too_few_matches_are_refused_with_the_reasons(weights, tmp_path):
    with pytest.raises(InputError, match=r"Only 4 of the score's 7 .*1 strand-ambiguous"):
        align(read_genotypes(as_vcf(tmp_path), weights), weights)


def test_a_place_matches_an_unnamed_variant_but_not_one_of_another_name(weights, tmp_path):
    rows = [(".", *TYPED[0][1:]), ("rs55", *TYPED[1][1:])]
    aligned = align(read_genotypes(as_vcf(tmp_path, rows), weights), weights, least_matched=0)
    assert aligned.variants.status.tolist()[:2] == ["same", "missing"]


def test_a_third_allele_is_no_call_and_a_haploid_call_counts_twice(weights, tmp_path):
    path = file(tmp_path, "m.vcf", VCF_HEAD + "1\t100\trs1\tG\tT,A\t.\t.\t.\tGT\t0/2\t1/2\t2\n")
    aligned = align(read_genotypes(path, weights), weights, least_matched=0)
    np.testing.assert_equal(aligned.dosages["rs1"].to_numpy(), [1, np.nan, 2])


@given(
    st.sampled_from(["AG", "GA", "AC", "CA", "TG", "GT", "TC", "CT"]),
    st.lists(st.integers(0, 2), min_size=1, max_size=5),
    st.tuples(*[st.booleans()] * 3),
)
def test_however_a_variant_is_written_the_effect_allele_is_counted(pair, counts, choices):
    swap, flip, other_known = choices
    strand = dict(zip("ACGT", "TGCA" if flip else "ACGT", strict=True))
    counted, other = (strand[a] for a in (pair[::-1] if swap else pair))
    variants = pd.DataFrame({"name": ["v"], "locus": "", "counted": counted, "other": other})
    typed = Genotypes(pd.DataFrame([2.0 - c if swap else 1.0 * c for c in counts]), variants)
    listed = {"locus": "", "effect_allele": pair[0], "other_allele": pair[1] * other_known}
    assert align(typed, pd.DataFrame(listed, ["v"])).dosages["v"].tolist() == counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rsid,effect_allele,OR\nrs1,A,-1.2\n", "not above zero"),
        ("rsid,effect_allele,weight\n" + "".join(f"rs{k},A,1.{k}\n" for k in range(5)), "around 1"),
        ("rsid,effect_allele,weight_male\nrs1,A,1\n", 'no column "weight_female"'),
        ("rsid,effect_allele,beta\nrs1,A,1\nRS1,G,2\n", "rows 2 and 3 hold the same variant"),
        ("gene,effect_allele,beta\nX,A,1\n", 'no column "variant"'),
        ("rsid,effect_allele,beta,is_recessive\nrs1,A,1,TRUE\n", "not per allele"),
        ("#variants_number=3\nrsid,effect_allele,beta\nrs1,A,1\nrs2,A,1\n", "2 of the 3 variants"),
    ],
)
def test_bad_weights_are_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_weights(file(tmp_path, "w.csv", text))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.csv", "id,rs1\na,1\nb,2\n", "which allele it counts"),
        ("d.csv", "id,rs1_A\na,1\nb,-9\n", "row 3 holds something else"),
        ("d.csv", "id,rs1_A\na,1\nb,AG\n", "dosage from 0 to 2"),
        ("d.csv", "id,rs1_A\na,1\na,2\n", "must not repeat"),
        ("d.csv", "who,where,rs1_A\na,x,1\nb,y,2\n", 'no column "id"'),
        ("d.vcf", "not a VCF\n", "cannot be read as VCF"),
        ("d.vcf", VCF_HEAD.replace("008", "007"), "repeat an earlier"),
        ("d.bed", "", r"d\.bim, which is missing"),
        ("d.pgen", "", "convert it"),
    ],
)
def test_bad_genotypes_are_refused(name, text, message, weights, tmp_path):
    with pytest.raises(InputError, match=message):
        read_genotypes(file(tmp_path, name, text), weights)


def test_odd_rows_are_counted_as_unusable_and_least_matched_decides(tmp_path):
    weights = read_weights(CASES / "weights_unusable_rows.txt")
    assert (weights.unusable != "").tolist() == [False, False, True, True, False, False]
    rows = [*TYPED[:2], (".", "3", 500, "A", "G", [0, 1, 0]), (".", "3", 500, "C", "G", [2, 0, 1])]
    typed = read_genotypes(as_vcf(tmp_path, rows), weights)
    with pytest.raises(InputError, match=r"Only 4 of the score's 6 .*2 unusable"):
        align(typed, weights, keep_ambiguous=True)
    aligned = align(typed, weights, keep_ambiguous=True, least_matched=0.6)
    assert aligned.dosages.iloc[:, 2:].T.to_numpy().tolist() == [[0, 1, 0], [2, 0, 1]]


@pytest.mark.parametrize("heading", ["OR", "Odds ratio", "HR"])
def test_ratios_become_logarithms(tmp_path, heading):
    found = read_weights(file(tmp_path, "w.csv", f"rsid,effect_allele,{heading}\nrs1,A,2\n"))
    assert found.weight_male.item() == pytest.approx(np.log(2))
    ratios, betas = (read_weights(CASES / f"weights_{n}.txt") for n in ("odds_ratios", "fracture"))
    np.testing.assert_allclose(ratios.weight_male, betas.weight_male, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("half_calls.vcf", [1, np.nan, np.nan, np.nan]), ("dosages.raw", [0, 1, np.nan, 2])],
)
def test_half_calls_are_missing_and_plinks_export_is_read(name, expected):
    found = read_genotypes(CASES / name, read_weights(CASES / "half_calls_weights.csv"))
    np.testing.assert_equal(found.dosages[0].to_numpy(), expected)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("rs1;rs88\tG\tA\t.\t.\t.\tGT\t0/0\t0/1\t1/1", [0, 1, 2]),
        ("rs2002\tG\tA\t.\t.\t.\tGT:DP\t0|0:9\t0/1:3\t1/1:.", [0, 1, 2]),
        ("rs1\tA\t.\t.\t.\t.\tGT\t0/0\t0/0\t./.", [2, 2, np.nan]),
    ],
)
def test_a_variant_is_matched_by_any_of_its_names(tmp_path, record, expected):
    text = "rsID,hm_rsID,effect_allele,other_allele,effect_weight\nrs1,rs2002,A,G,1\n"
    weights = read_weights(file(tmp_path, "w.csv", text))
    (path := tmp_path / "t.vcf.bgz").write_bytes(
        gzip.compress(f"{VCF_HEAD}1\t5\t{record}\n".encode())
    )
    np.testing.assert_equal(
        align(read_genotypes(path, weights), weights).dosages.rs1.to_numpy(), expected
    )


def test_genotypes_that_are_cut_short_are_refused(weights, tmp_path):
    plain = as_vcf(tmp_path)
    (packed := tmp_path / "t.vcf.gz").write_bytes(gzip.compress(plain.read_bytes()))
    bed = as_plink(tmp_path)
    for path, cuts in [
        (plain, (2, 3, 4, 5, 20)),
        (packed, (1, 30)),
        (bed, (1,)),
        (bed.with_suffix(".fam"), (6,)),
    ]:
        whole = path.read_bytes()
        for cut in cuts:
            path.write_bytes(whole[:-cut])
            with pytest.raises(InputError, match="cut short"):
                read_genotypes(path, weights)
        path.write_bytes(whole)


def test_too_many_calls_are_refused(weights, tmp_path, monkeypatch):
    monkeypatch.setattr(genotypes, "MOST_CALLS", 20)
    with pytest.raises(InputError, match="which is the limit"):
        read_genotypes(as_plink(tmp_path), weights)


@pytest.mark.parametrize("name", ["PGS000001.txt.gz", "PGS000001_hmPOS_GRCh38.txt.gz"])
def test_pgs_catalog_files(name, realdata):
    found = read_weights(realdata / "genetics" / name)
    assert len(found) == 77
    assert found.weight_male.sum() == pytest.approx(1.806458, abs=1e-6)
    assert found.locus["rs78540526"] == ("11:69516650" if "hmPOS" in name else "")


def test_real_plink_files(realdata, tmp_path):
    folder = realdata / "genetics"
    bim = pd.read_csv(folder / "1000G_eur_chr22.bim", sep="\t", header=None)
    listed = pd.DataFrame(
        {"rsid": bim[1], "effect_allele": bim[5], "other_allele": bim[4], "beta": 1}
    )
    every = read_weights(file(tmp_path, "w.csv", listed.to_csv(index=False)))
    aligned = align(
        read_genotypes(folder / "1000G_eur_chr22.bed", every), every, keep_ambiguous=True
    )
    score = polygenic_score(aligned, pd.Series("male", aligned.dosages.index))
    assert score.sum() == 2 * 378 * 15_938 - 2_881_943  # the weights are for the second allele

    estrada = read_weights(folder / "estrada2012_bmd_weights.csv")
    with pytest.raises(InputError, match=r"Only 1 of the score's 69 .*68 missing"):
        align(read_genotypes(folder / "1000G_eur_chr22.bed", estrada), estrada)


def test_real_vcf(realdata, tmp_path):
    one = read_weights(
        file(tmp_path, "w.csv", "chr,pos,effect_allele,other_allele,beta\n10,418379,A,G,1\n")
    )
    dosages = align(read_genotypes(realdata / "genetics" / "tiny1000G.vcf.gz", one), one).dosages
    assert dosages.shape == (3202, 1)
    assert dosages.sum().item() == 1326
