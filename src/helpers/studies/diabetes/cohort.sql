-- One row for each patient with diabetes and each test. For DuckDB or PostgreSQL.
-- $1 is the start of the ICD-9 codes that count as osteoporosis.
WITH diabetes AS (
    SELECT hadm_id FROM diagnoses_icd
    WHERE (icd_version = 9 AND left(icd_code, 3) IN ('249', '250'))
       OR (icd_version = 10 AND left(icd_code, 3) BETWEEN 'E08' AND 'E13')
),
osteoporosis AS (
    SELECT subject_id FROM diagnoses_icd
    WHERE (icd_version = 9 AND starts_with(icd_code, $1))
       OR (icd_version = 10 AND left(icd_code, 3) IN ('M80', 'M81', 'M82'))
),
first_admission AS (
    SELECT DISTINCT ON (subject_id) subject_id, hadm_id, admittime, dischtime
    FROM admissions WHERE hadm_id IN (SELECT hadm_id FROM diabetes)
    ORDER BY subject_id, admittime, hadm_id
),
stay AS ({stay}),
limits (itemid, low, high) AS (VALUES  -- what a living patient can have
    {limits}
),
results AS (
    SELECT l.subject_id, l.itemid,
           CASE WHEN l.valuenum BETWEEN t.low AND t.high
                THEN l.valuenum END AS possible
    FROM labevents l
    JOIN limits t ON t.itemid = l.itemid
    JOIN stay s ON l.subject_id = s.subject_id
    WHERE l.valuenum IS NOT NULL
      -- A test counts if taken during the stay, or filed under this admission.
      -- So one taken on the way in counts only with the admission's number.
      AND (l.charttime BETWEEN s.starts AND s.ends OR l.hadm_id = s.owner)
),
means AS (  -- summed as decimals, so that the order of the rows cannot matter
    SELECT subject_id, itemid, count(*) - count(possible) AS impossible,
           CAST(sum(CAST(possible AS DECIMAL(18, 6))) AS FLOAT8)
               / nullif(count(possible), 0) AS mean
    FROM results GROUP BY subject_id, itemid
)
SELECT a.subject_id AS id, p.gender,
       p.anchor_age + CAST(extract(year FROM a.admittime) AS INT)
           - p.anchor_year AS age,
       coalesce(a.dischtime >= a.admittime, false) AS valid,
       a.subject_id IN (SELECT subject_id FROM stay) AS has_stay,
       a.subject_id IN (SELECT subject_id FROM osteoporosis) AS osteoporosis,
       m.itemid, m.mean, m.impossible
FROM first_admission a
JOIN patients p ON p.subject_id = a.subject_id
LEFT JOIN means m ON m.subject_id = a.subject_id
