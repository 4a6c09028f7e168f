-- Dates count from each person's check-up: `day` is negative before it.
CREATE TEMP VIEW claimed AS
SELECT c.*, date_diff('day', k.exam_date, c.date) AS day
FROM claims c JOIN checkups k USING (id);

CREATE TEMP TABLE prescribed AS
SELECT id,
       sum(days) FILTER (class = 'osteoporosis' AND day >= -365) > 30 AS treated,
       sum(days) FILTER (class = 'steroid' AND oral AND day >= -365) > 30
           AS glucocorticoids,
       bool_or(class = 'secondary') AS secondary
FROM (SELECT p.*, date_diff('day', k.exam_date, p.date) AS day
      FROM prescriptions p JOIN checkups k USING (id))
JOIN drug_classes USING (drug)
WHERE day BETWEEN -730 AND -1 GROUP BY id;

CREATE TEMP TABLE diagnosed AS
SELECT id,
       count(*) FILTER (factor = 'rheumatoid_arthritis'
                        AND day >= -365 AND NOT inpatient) > 2
       OR count(*) FILTER (factor = 'rheumatoid_arthritis'
                           AND day >= -365 AND inpatient) > 1
           AS rheumatoid_arthritis,
       bool_or(factor = 'secondary_osteoporosis') AS secondary
FROM claimed JOIN condition_codes ON starts_with(icd10, prefix)
WHERE day BETWEEN -730 AND -1 GROUP BY id;

-- A fracture needs both a listed code and a procedure to set or fix the bone.
CREATE TEMP TABLE fractured AS
SELECT id, bool_or(day BETWEEN -730 AND 0) AS recent,
       min(day) FILTER (day > 0 AND site = 'spine') AS spine_day,
       min(day) FILTER (day > 0 AND site = 'hip') AS hip_day,
       min(day) FILTER (day > 0 AND site = 'humerus_wrist') AS humerus_wrist_day
FROM claimed JOIN fracture_codes USING (icd10) WHERE procedure GROUP BY id;

CREATE TEMP TABLE everyone AS
SELECT k.id, k.sex, k.age, weight_kg / (height_cm / 100 * (height_cm / 100)) AS bmi,
       CASE WHEN age NOT BETWEEN 50 AND 90 THEN 1
            WHEN bmi IS NULL THEN 2
            WHEN p.treated THEN 3 END AS excluded,
       f.recent IS TRUE AS recent_fracture,
       smoker = 'current' AND smoking_years >= 1 AS smoking,
       glasses_a_week / 7 >= if(k.sex = 'male', 5, 3) AS high_alcohol,
       exercise_a_week >= 1 AS exercise,
       p.glucocorticoids IS TRUE AS glucocorticoids,
       g.rheumatoid_arthritis IS TRUE AS rheumatoid_arthritis,
       (p.secondary OR g.secondary) IS TRUE AS secondary_osteoporosis,
       spine_day, hip_day, humerus_wrist_day,
       date_diff('day', exam_date, least(d.date, DATE '2013-12-31')) AS last_day,
       least(spine_day, hip_day, humerus_wrist_day) AS fracture_day,
       least(fracture_day, last_day) / 365.25 AS time_years,
       CASE WHEN fracture_day <= last_day THEN 1
            WHEN d.date <= DATE '2013-12-31' THEN 2 ELSE 0 END AS event
FROM checkups k
LEFT JOIN prescribed p USING (id) LEFT JOIN diagnosed g USING (id)
LEFT JOIN fractured f USING (id) LEFT JOIN deaths d USING (id);
