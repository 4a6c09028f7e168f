number: 4
title: CT radiomics
headline: CT features predict vertebral fractures with an AUC of 0.832, better than the T-score or FRAX.
grade: Too imprecise
rests_on: {above_chance: agrees, beats_t_score_total_hip: inconclusive, beats_frax_major: inconclusive}
finding: >-
  The model does better than chance. But its AUC rests on nine fractures, with an interval from {published_auc_low:.2f} to
  {published_auc_high:.2f}, so its lead over the T-score and FRAX is neither shown nor refuted.
on_real_people: >-
  On the spine scans of an American survey, the T-score and FRAX score {real_vertebral_auc_t_score:.2f} and {real_vertebral_auc_frax:.2f}.
overview:
  design: Retrospective cohort of 109 women on hormone therapy for breast cancer, at one hospital, with 23 new vertebral fractures.
  cases_and_predictors: 14 training fractures for 20 features, chosen from 642.
  validation: One random split, with 44 women and about 9 fractures in the test set. No intervals and no calibration.
  usable_in_a_clinic_today: Nothing yet. The features, their coefficients and the segmentation network are not in the text.

appraisal:
  participants:
    risk: unclear
    evidence: >-
      Consecutive women at one bone clinic. Each needed a CT scan that was taken for another reason, and two images of the spine, which may select the sicker.
  predictors:
    risk: unclear
    evidence: >-
      Features come from baseline scans by an automatic method, on three scanners. The text gives no voxel size or grey-level bins, and does not say whether vertebrae that broke later were among those dropped.
  outcome:
    risk: low
    evidence: >-
      Vertebral heights were measured at two visits by a reader who had not seen the radiomics, and a second reader checked each fracture. The kind of image varied between women.
  analysis:
    risk: high
    evidence: >-
      Fourteen fractures had to choose and weigh 20 of 642 features, and nine had to test them. There is one split, with no intervals and no calibration. Several printed figures conflict.
claims:
  - id: new_fractures
    chapter: segmentation
    claim: Vertebral heights at two visits find the new fractures that the generator made.
    evidence: recovered
    rule: within
    tolerance: 2
    note: We count those found from the network's masks, which can miss the mildest. The measurement and the network were changed after this rule was set. The tolerance was not.
  - id: segmentation
    chapter: segmentation
    claim: A network outlines and names L1 to L5.
    where: Methods; Fig 2
    evidence: uncheckable
    note: The network is private, and no Dice score is given. Ours is that of a small U-Net on synthetic scans.

  - id: feature_values
    chapter: features
    claim: Five vertebrae and their mean give 642 feature values.
    where: Methods
    published: features.total_values
    evidence: recomputed
    rule: within
    note: Six times the number of features that pyradiomics gives by default.
  - id: age_p
    chapter: features
    claim: Women with a fracture were older, with p = 0.013.
    where: Table 1
    published: table_1.continuous.age_years.p
    evidence: recomputed
    rule: covers
    note: Welch's test on the printed means and SDs, with the range that their rounding allows. Student's, which the paper names, gives 0.017.
  - id: hip_p
    chapter: features
    claim: Women with a fracture had a lower total hip T-score, with p = 0.041.
    where: Table 1
    published: table_1.continuous.t_score_total_hip.p
    evidence: recomputed
    rule: covers
    note: Likewise, in the 20 and 78 women with a bone scan. The difference holds, and a rank test could explain the printed p.
  - id: osteoporosis
    chapter: features
    claim: 34 women had osteoporosis.
    where: Results, Cohorts' presentation
    published: cohort_in_text.rows.osteoporosis.n
    evidence: recomputed
    rule: within
    note: The sum of the counts for spine only, hip only and both, which the same sentence gives.
  - id: age_years
    chapter: features
    claim: The women with a fracture have the mean age that the generator's true risks imply.
    evidence: recovered
    rule: covers
    seen_before: true
    note: The three intervals are widened to hold all together 95% of the time.
  - id: t_score_total_hip
    chapter: features
    claim: The women with a fracture have the mean total hip T-score that the generator was given.
    evidence: recovered
    rule: covers
  - id: frax_major_percent
    chapter: features
    claim: The women with a fracture have the mean FRAX risk that the generator was given.
    evidence: recovered
    rule: covers
    note: A stand-in drawn from Table 1, and not FRAX.
  - id: significant
    chapter: features
    claim: 90 of the 642 values differ between the groups at p < 0.05.
    where: Results
    published: univariate.significant.total
    evidence: uncheckable
    note: Our count follows from the assumed effect of bone quality. Chance alone gives about 32.
  - id: texture_direction
    chapter: features
    claim: Less correlated texture goes with fracture.
    where: Abstract
    evidence: uncheckable
    note: It needs the real scans. The Results list three measures of correlation as higher with fracture, so the direction is unclear.
  - id: icc
    chapter: features
    claim: Features from the network's masks were compared with those from radiologists' masks by ICC.
    where: Methods, Statistical analysis
    evidence: uncheckable
    note: The text gives no ICC. Ours is the median against the generator's true masks.

  - id: auc
    chapter: models
    claim: The radiomic model has a test AUC of 0.832.
    where: Abstract; Fig 4
    published: auc.rows.radiomics.test
    evidence: uncheckable
    note: Our AUC follows from the assumed effect of bone quality, so it is no evidence either way.
  - id: above_chance
    headline: true
    chapter: models
    claim: The radiomic model does better than chance.
    where: Results
    published: 0.5
    evidence: recomputed
    rule: above
    note: The interval of 0.832 with 9 fractures in 44 women, if the test set played no part in choosing features.
  - id: beats_t_score_total_hip
    headline: true
    chapter: models
    claim: The radiomic model outperforms the T-score.
    where: Abstract; Fig 5
    evidence: recomputed
    rule: above
    note: The difference between the published AUCs. The paper does not say how they correlate, so the interval is the widest that a positive correlation allows.
  - id: beats_frax_major
    headline: true
    chapter: models
    claim: The radiomic model outperforms FRAX.
    where: Abstract; Fig 5
    evidence: recomputed
    rule: above
    note: As for the T-score.
  - id: beats_clinical
    chapter: models
    claim: The radiomic model outperforms the clinical model.
    where: Results; Fig 4
    evidence: recomputed
    rule: above
    note: As for the T-score.
  - id: sensitivity
    chapter: models
    claim: A score of 5.5 has a sensitivity of 0.77, and misses two fractures.
    where: Results
    published: test_set_classification.rows.0.sensitivity
    evidence: recomputed
    rule: within
    tolerance: 0.01
    note: Two misses among the nine fractures that a stratified split leaves for testing.
  - id: scanner_events
    chapter: models
    claim: The results at 120 and 140 kVp describe the same test set, with its nine fractures.
    where: Results
    published: 9
    evidence: recomputed
    rule: within
    note: The fewest fractures that can give the printed accuracy, sensitivity and specificity of both groups.
  - id: t_score_order
    chapter: models
    claim: A T-score of −2.5 has a sensitivity of 0.89, and one of −1 a sensitivity of 0.07.
    where: Results
    evidence: recomputed
    rule: above
    note: The second minus the first. The wider rule cannot find fewer fractures, so the two rows appear swapped.
  - id: abstract_auc
    chapter: models
    claim: The T-score has an ROC value of 0.77.
    where: Abstract
    published: auc_in_abstract.t_score
    evidence: recomputed
    rule: within
    tolerance: 0.005
    note: The AUC in the Results. The Abstract's 0.77, like its 0.45 for FRAX, equals an accuracy.
  - id: feature_count
    chapter: models
    claim: The model has 20 radiomic features.
    where: Abstract; Results
    published: feature_selection.n_radiomic_abstract_and_results
    evidence: recomputed
    rule: within
    note: The number in the Methods.
  - id: t_score_auc
    chapter: models
    claim: The T-score's test AUC is the one that the generator's means and SDs imply.
    evidence: recovered
    rule: covers
    note: The interval is wide, so this is a weak test. The paper reports 0.665.
  - id: frax_auc
    chapter: models
    claim: FRAX has a test AUC of 0.635.
    where: Results; Fig 5
    published: auc.rows.frax_major.test
    evidence: uncheckable
    note: FRAX's coefficients are unpublished. Ours is the AUC of a stand-in.
  - id: clinical_auc
    chapter: models
    claim: The clinical forest has a test AUC of 0.733.
    where: Results; Fig 4
    published: auc.rows.clinical.test
    evidence: uncheckable
    note: It depends on how the clinical variables correlate, which we had to assume.
  - id: fusion
    chapter: models
    claim: Adding clinical data does not improve the radiomic model.
    where: Results; Fig 4
    evidence: uncheckable
    note: The text gives no AUC for either combined model. Ours is early fusion minus radiomics alone.
  - id: scanners
    chapter: models
    claim: The score works equally well at 120 and 140 kVp.
    where: Results
    evidence: uncheckable
    note: It needs the real scanners. The paper tested seven women at 140 kVp.

  - id: real_t_score_auc
    chapter: real/calculators
    claim: The total hip T-score finds vertebral fractures with an AUC of about 0.665.
    where: Results; Fig 5
    published: auc.rows.t_score_total_hip.test
    evidence: real
    rule: within
    tolerance: 0.05
    note: For women in NHANES. Their fractures are past ones, and the paper's were new.
  - id: real_frax_auc
    chapter: real/calculators
    claim: FRAX finds them with an AUC of about 0.635.
    where: Results; Fig 5
    published: auc.rows.frax_major.test
    evidence: real
    rule: within
    tolerance: 0.05
    seen_before: true
    note: The same women. FRAX knows of the fractures that they report, but not of those on the scan.
exhibits:
  - {paper: Fig 1, shows: The study design, ours: "segmentation#figure-figure_1"}
  - {paper: Fig 2, shows: The segmented vertebrae in three views, ours: "segmentation#figure-figure_2"}
  - {paper: Table 1, shows: The women by outcome, ours: "features#table-table_1"}
  - {paper: Table S2, shows: Mean features that differ by outcome, ours: "features#table-table_s2"}
  - {paper: Table S1, shows: The training and test sets, ours: "models#table-table_s1"}
  - {paper: Fig 3, shows: The chosen features and their weights, ours: "models#figure-figure_3"}
  - {paper: Fig 4, shows: ROC curves of the four models, ours: "models#figure-figure_4"}
  - {paper: Fig 5, shows: "ROC curves of radiomics, FRAX and the T-score", ours: "models#figure-figure_5"}

departures:
  - A small U-Net, trained on other synthetic scans, replaces the private nnU-Net.
  - Heights are measured from masks of L1 to L5, where the paper's physicians read T4 to L5. A fracture is a height ratio reduced by 20% or more; the paper states no threshold.
  - The paper states no bin width or resampling. We use 25 HU and the scans' own grid.
  - Only vertebrae that are fractured at baseline are dropped, so a gap cannot reveal a later fracture.
  - Imputation is one pass of k-nearest neighbours on standardised values. The paper calls its imputer iterative.
  - Features are chosen on the training set alone, by ridge logistic regression in bootstrap samples matched 1:1 on age.
  - We keep 20 radiomic features, as the Results do. An exercise tries the 15 of the Methods.
  - The models weight both classes equally, early fusion is a logistic regression, and weighted fusion is a plain average. The paper leaves these open.
  - The cut-off maximises sensitivity plus specificity in the training set, where the paper speaks of accuracy.
  - The paper's clinical model scores lower in training (0.619) than in its test (0.733), so its training AUC may be cross-validated. Ours is on the rows that were fitted.
  - The paper's figures and supplement were not available, so ours follow their captions.

assumptions:
  - A latent bone quality sets trabecular density and texture. Each SD less of it adds 1 to the log odds of fracture.
  - Trabecular density also falls with age, and bone reads 10% lower at 140 kVp than at 120.
  - Vertebrae are built from simple solids, without osteophytes, metal, contrast or variants in their number.
  - About one woman in eight has a fracture at baseline. Every new fracture is a lumbar wedge or biconcave one.
  - Age raises the odds of fracture, at the slope that Table 1 implies for normal ages. Ours stop at the paper's range, and bone quality matters too, so over many cohorts the women with a fracture are a little younger than the paper's.
  - The other clinical variables are drawn by outcome from Table 1, with assumed correlations. The FRAX columns are stand-ins, which follow age and BMD as FRAX does in NHANES.
