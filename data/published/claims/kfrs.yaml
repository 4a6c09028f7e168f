number: 3
title: Korean Fracture Risk Score
headline: Nine facts from a check-up predict seven-year fracture risk, with c-statistics of 0.68 and 0.65.
grade: Sound, with a reporting error
rests_on: {table_4: agrees, table_4_fits_cohort: differs}
finding: >-
  Its tables give the top tenth of women a risk of {top_tenth_centred:.1f}% by its Methods, near the 19.06% that it validated. But its
  printed Table 4 gives {top_tenth_printed:.1f}%, so the risks that a reader can look up are too high.
on_real_people: >-
  In American women, it finds past spine fractures about as well as age alone does, with AUCs of {real_vertebral_auc_kfrs:.2f} and {real_vertebral_auc_age:.2f}.
overview:
  design: Cohort from insurance claims. About 718,000 adults of 50 to 90, followed for seven years.
  cases_and_predictors: The development half has 4,889 fractures in men and 14,951 in women, for 13 coefficients each.
  validation: A random half of the same cohort.
  usable_in_a_clinic_today: Its ranking of Korean adults. Its absolute risks need recalibrating first.
appraisal:
  participants:
    risk: low
    evidence: >-
      A random sample of a national check-up programme, with few exclusions. Those who attend are healthier than those who do not, and their fracture rates are below the national ones.
  predictors:
    risk: low
    evidence: >-
      All were recorded before follow-up, from a questionnaire, measurements and claims. Only 300 people lacked any of them.
  outcome:
    risk: unclear
    evidence: >-
      Fractures come from claims, found in the same way for everyone. Each needs a procedure, which misses the many spine fractures that are never set or fixed.
  analysis:
    risk: high
    evidence: >-
      The modelling is sound: events are plentiful, death competes, and calibration was checked on a second half. The grade is for the printed score, whose risks are 1.2 to 1.4 times those of its own cohort. With centring restored it would be low, though age and BMI are cut into bands.
claims:
  - id: cohort_size
    chapter: cohort
    claim: "718,306 people remain after the exclusions."
    where: Study population
    published: cohort.n_text.total
    evidence: recomputed
    rule: within
    note: Ours is the two million sampled, less the three stated exclusions.
  - id: table_1_total
    chapter: cohort
    claim: Table 1 describes those same people.
    where: Table 1
    published: cohort.n_text.total
    evidence: recomputed
    rule: within
    note: Ours is the sum of its men and women.
  - id: table_1
    chapter: cohort
    claim: The extraction gives back the share of each risk factor.
    evidence: recovered
    rule: within
    note: Ours counts the true shares that lie in our intervals, which are widened to hold all together 95% of the time.
  - id: table_2
    chapter: cohort
    claim: It gives back the share of men and of women who fracture.
    evidence: recovered
    rule: within
    note: Counted in the same way.
  - id: follow_up_men
    chapter: cohort
    claim: Men were followed for 6.9 years on average.
    where: Model development
    published: cohort.mean_follow_up_years.men
    evidence: recomputed
    rule: within
    tolerance: 0.06
    note: Ours is Table 2's fractures over its rate, for each man.
  - id: follow_up_women
    chapter: cohort
    claim: Women were followed for 6.6 years on average.
    where: Model development
    published: cohort.mean_follow_up_years.women
    evidence: recomputed
    rule: within
    tolerance: 0.06
    note: As for men.
  - id: table_3
    chapter: model
    claim: The Fine-Gray models find the true hazard ratios.
    evidence: recovered
    rule: within
    note: Ours counts those that lie in our intervals, which are widened to hold all together 95% of the time.
  - id: table_4
    headline: true
    chapter: model
    claim: The 64 risks of Table 4 follow from Table 3.
    where: Table 4
    published: 0
    evidence: recomputed
    rule: within
    tolerance: 0.25
    note: Ours is the largest gap, in percentage points.
  - {id: interactions, chapter: model, claim: Some interactions were significant in men., where: Results, evidence: uncheckable, note: "It needs the original records. The generator has no interactions, so ours counts false alarms among the men's tests."}
  - {id: proportional_hazards, chapter: model, claim: The hazards were proportional., where: Results, evidence: uncheckable, note: It needs the original records. The generator makes them so.}
  - id: concordance_men
    chapter: validation
    claim: The c-statistic is 0.68 in men.
    where: Validation
    published: validation.c_statistic.men
    evidence: uncheckable
    note: Ours follows from Tables 1 and 3, which the generator was given, and mostly from age. It fits, but confirms little.
  - id: concordance_women
    chapter: validation
    claim: The c-statistic is 0.65 in women.
    where: Validation
    published: validation.c_statistic.women
    evidence: uncheckable
    note: Ours follows from Tables 1 and 3, which the generator was given, and mostly from age. It fits, but confirms little.
  - id: top_tenth_women
    headline: true
    chapter: validation
    claim: The model of the Methods gives the top tenth of women a mean risk of 19.06%.
    where: Methods; Fig 2
    published: validation.top_decile.women.predicted_percent
    evidence: emergent
    rule: within
    tolerance: 1
    note: Ours is from Tables 1, 3 and 4 alone, centred, with the factors taken as independent.
  - id: top_tenth_printed
    chapter: validation
    claim: Table 4 prints the model that was validated.
    where: Table 4; Fig 2
    published: validation.top_decile.women.predicted_percent
    evidence: emergent
    rule: within
    tolerance: 1
    note: Ours is the same tenth, with the baseline as printed.
  - id: top_tenth_ratio
    chapter: validation
    claim: In the top tenth of women, observed over predicted risk is 0.999.
    where: Fig 2
    published: validation.top_decile.women.ratio
    evidence: uncheckable
    note: It needs the original records. Ours is near 1 by construction, and its interval leaves out chance in the fit.
  - id: table_4_fits_cohort
    headline: true
    chapter: validation
    claim: Table 4 gives the risks of the paper's own cohort.
    where: Tables 2 to 4
    published: 1
    evidence: recomputed
    rule: below
    note: Ours is the lowest risk that Table 4 allows a woman of 50 to 59, over the share of them who fractured.
  - id: real_adds_to_age
    chapter: real/calculators
    claim: The clinical risk factors pick out women with fragile bones better than age alone.
    where: Abstract
    evidence: real
    rule: above
    note: The score's AUC minus that of age, for a vertebral fracture on the scan of a woman in NHANES. These are Americans, the fractures are past ones, and two factors are unknown.
exhibits:
  - {paper: Table 1, shows: Who took part, ours: "cohort#table-table_1_women"}
  - {paper: Table 2, shows: Fracture rates, ours: "cohort#table-table_2_development"}
  - {paper: Table 3, shows: Hazard ratios, ours: "model#table-table_3"}
  - {paper: Table 4, shows: Risk by age and single factors, ours: "model#table-table_4"}
  - {paper: Fig 1, shows: Risk by age and number of factors, ours: "model#figure-figure_1"}
  - {paper: Fig 2, shows: Calibration by tenths, ours: "validation#figure-figure_2"}
departures:
  - Our person-years stop at death. The paper's seem not to, so our rates are somewhat higher, most of all in the old.
  - The paper lists no codes for arthritis or the secondary causes, and no procedure codes. Ours are our own, with a yes/no flag for a procedure.
  - We read "more than twice" as three visits or more, and look back two years for secondary causes.
  - Age 90 is eligible but in no band. We put it in the top band.
  - In Fig 1 we average over all sets of that many factors, since the paper does not say which it used.
  - We offer the score both as printed and centred. That centring was lost from Table 4 is our inference.
assumptions:
  - The generator is given the shares of Table 1, the fracture counts of Table 2 and the ratios of Table 3. It never sees Table 4.
  - Risk factors are independent within each sex.
  - The subdistribution hazard is constant over time, and there are no interactions.
  - Death rates are those of NHANES, since the paper reports none. Americans stand in for Koreans.
