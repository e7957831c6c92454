"""Whole notes, from raw text. A mark is [words|statuses], and any of its statuses is right."""

import re

import pytest

CASES = """
[Aspirin|stopped] was stopped and should not be restarted.
Daughter BRCA+, s/p [mastectomy|family].
Recommendations:¶1. [Prednisone|planned] 40 mg daily.¶2. Continue [aspirin|current] 81 mg.
Meds: [lisinopril|current] 10 mg.¶Recs:¶- [lisinopril|current] 10 mg daily¶- [amlodipine|planned] 5 mg daily
New orders:¶[Lasix|planned] 40 mg IV BID¶[KCl|planned] 20 mEq PO
Orders:¶- [ceftriaxone|planned] 1 g IV q24h
New order received for [Haldol|planned] 2 mg IM.
MD ordered [Zofran|planned] 4 mg.
Rx sent for [amoxicillin|planned/current] 500 mg TID.
She does not [smoke|negated].
He doesn't [drink|negated] or [smoke|negated].
He had no more [pain|negated/resolved].
His [anosmia|current] never resolved.
The [cough|current] did not settle.
Girlfriend has [HIV|other_person], her last [viral load|other_person] was undetectable.
Brother has [diabetes|family] and his [A1c|family] is 9.
She took her husband's pills. He is on hospice for [lung cancer|other_person].
Partner's [HIV test|other_person] was negative.
She undergoes [dialysis|current] on Monday, Wednesday and Friday.
The saw was used to perform the [osteotomy|current].
A needle was placed in order to obtain the [biopsy|current].
Complications were explained to the patient including [infection|hypothetical] and [bleeding|hypothetical].
Side effects including but not limited to [nausea|hypothetical], [fatigue|hypothetical] were reviewed.
She went to the ER for [menorrhagia|current/past].
He will not receive any more [ipilimumab|stopped/negated].
Has been without [insulin|stopped/negated] for a week.
[Metformin|current/generic] can cause [diarrhea|hypothetical/generic].
[Lisinopril|current/stopped/allergy] caused a [cough|past/current].
Denies [fever|negated] and [chills|negated]. [Cough|current] is better.
No [JVD|negated], lungs with [crackles|current].
No [SI|negated], still [hearing voices|current].
Negative for [fever|negated]. Positive for [cough|current] and [wheezing|current].
[Fever|negated]: denies¶[Cough|current]: yes
[Chest pain|negated] (-), [dyspnea|current] (+)
Never had [seizures|negated], [stroke|negated] or [TIA|negated].
No known history of [CAD|negated], [DM|negated].
Neither [fever|negated] nor [rash|negated].
Unable to tolerate [statins|allergy] due to [myalgia|past/current].
[Lasix|stopped] on hold, [spironolactone|current] continued.
[Lasix|stopped] held, [metoprolol|current] given.
[Heparin|stopped] off.
[Propofol|stopped] weaned off, [fentanyl|current] at 50.
[Keflex|stopped] finished yesterday.
[Vancomycin|stopped] d/c'd, now on [cefazolin|current].
[Amlodipine|stopped] was stopped, and [edema|resolved] resolved.
De-escalated from [Zosyn|stopped] to [ceftriaxone|current].
Discontinued: [atenolol|stopped], [HCTZ|stopped]
Done with [chemo|stopped/past/current].
Increase [lisinopril|current] to 20 mg.
[Lisinopril|current] 10 mg changed to 20 mg.
[Metoprolol|current] changed to 50 mg BID.
[Lasix|current] switched to PO.
[Pantoprazole|current] changed to oral.
[Vancomycin|current] was switched to q12h dosing.
Hold [aspirin|stopped] 7 days before surgery.
[Ceftriaxone|current] should continue for 6 weeks.
[Aspirin|stopped] should be stopped.
Stop [aspirin|stopped], she should take [Tylenol|current/planned].
[Warfarin|stopped] was held and should remain off.
Denies [locking|negated] or [giving way|negated], knee [sore|current].
Denies [fever|negated] or [chills|negated], throat [sore|current].
No [nausea|negated] or [vomiting|negated], abdomen [tender|current].
Denies [CP|negated] or [SOB|negated], ankles [swollen|current].
denies [SI|negated]/[HI|negated], mood [depressed|current]
No [rash|negated], [fever|negated] or [vomiting|negated], left ear [painful|current].
Denies [numbness|negated] or [weakness|negated], [neck pain|current] 6/10.
No [murmur|negated], calves [tender|current].
Denies [fever|negated], feels [dizzy|current].
Denies [chest pain|negated], legs are [swollen|current].
Sister [BRCA1|family] positive.
Brother tested positive for [factor V Leiden|family].
Father's [LDL|family] was 260.
Wife [COVID|other_person] positive.
Partner [HIV|other_person]+, on [Biktarvy|other_person].
Sister's [colonoscopy|family] showed [polyps|family].
[Vancomycin|current] and [Zosyn|current] pending [cultures|planned].
[cefepime|current] pending cultures
Empiric [ceftriaxone|current] while awaiting [urine culture|planned].
On [heparin|current] drip pending [CTA|planned].
[Dupixent|planned] pending prior authorization.
[Humira|planned] pending insurance approval.
New orders: [Lasix|planned/current] 40 mg IV x1, [BMP|planned], [chest x-ray|planned].
[Apixaban|planned] 5 mg BID starting Monday.
To commence [ramipril|planned] 2.5mg od.
Further evaluation with [MRI|planned] is warranted.
She should have a [mammogram|planned].
Took [Accutane|past/stopped] in high school.
Held [Eliquis|current] for the procedure; restarted POD 2.
[Aspirin|current] was stopped but has since been resumed.
Home [losartan|current] held for [AKI|current/past/resolved], back on it now.
[Plavix|current] was held. It was restarted on day 3.
[Warfarin|stopped] was restarted, then held again.
[Losartan|negated/stopped] is on her list but she doesn't take it.
[Omeprazole|negated/stopped] 20 mg daily, no longer taking.
Not-Taking¶[Lipitor|negated/stopped] 10 mg¶[Zoloft|negated/stopped] 50 mg
[Metformin|current] 500 mg BID, not taking [glipizide|negated/stopped].
The isolate shows resistance to [fluconazole|generic].
Father passed at 62. He had a [stroke|family].
Her dad is in a home. He suffers from [Parkinson's disease|family].
Her son visited. His [asthma|family] is bad.
His mother is alive. She has [diabetes|family]. She also has [glaucoma|family].
He cares for his wife. She has [ALS|other_person].
She lost her father last year. He had [pancreatic cancer|family].
ALLG: [Bactrim|allergy]
[INR|hypothetical] goal 2-3, today [INR|current] 2.4.
[ACE inhibitor|negated] C/I.
Contraindication to [anticoagulation|negated].
She is considering an [IUD|hypothetical].
He is curious about [Ozempic|hypothetical].
He is open to trying [naltrexone|hypothetical/planned].
80M w/ PMH [AF|past] BIBA for [syncope|current].
PMHx of [CHF|past] a/w [pneumonia|current].
Resolved: [sepsis|resolved], [delirium|resolved]
Repeat CXR to ensure resolution of the [infiltrate|current].
Ruled out [pneumothorax|negated].
[Lisinopril|stopped] changed to [losartan|current].
I am not stopping the [amiodarone|current].
Denies [trauma|negated] or [falls|negated], wrist very [swollen|current].
Denies [headache|negated], [vision changes|negated], [weakness|negated], appetite [poor|current].
Denies [N|negated]/[V|negated], tolerating diet, [pain|current] controlled.
Denies [bleeding|negated] or [LOF|negated], [contractions|current] every 5 min.
Denies [SOB|negated], [cough|current] productive of yellow sputum.
Denies [wheeze|negated] or [stridor|negated], [cough|current] is dry.
Denies [locking|negated] or [catching|negated], [pain|current] mainly on stairs.
No [rebound|negated] or [guarding|negated], [tender|current] in RLQ.
No [erythema|negated] or [warmth|negated], [tender|current] over the medial joint line.
Twin sister [ANA|family] positive.
Son tested positive for [RSV|family] yesterday.
Her daughter's [genetic testing|family] was negative.
FOB [sickle cell trait|other_person].
Zosyn day 2. [Vanc|current] pending MRSA swab.
Keep [meropenem|current] pending sensitivities.
[Spironolactone|current] held x3 days, reinstated today.
[Aspirin|current] and [Plavix|current] were held but have been restarted.
[Heparin|stopped] stopped, to be resumed tomorrow.
[Methotrexate|current] was on hold in March; she is back on it.
Stopped [Lasix|current] last week but restarted it herself.
Hold [Lantus|current] when NPO.
[Lipitor|negated/stopped] 20 mg - patient states he does not take this.
[Norvasc|negated/stopped] listed but not actually taking it.
[Celexa|negated/stopped] 20 mg, hasn't taken in months.
[Metformin|current] 500 mg - not taking as prescribed, skips evening dose.
Taking¶[Aspirin|current] 81 MG¶Not-Taking¶[Lipitor|negated/stopped] 10 MG¶[Zoloft|negated/stopped] 50 MG
Her brother is 40. He was diagnosed with [schizophrenia|family]. He takes [clozapine|family].
Her husband brought her in. He is worried about her [confusion|current].
His wife called. She was told his [potassium|current] is high.
His daughter is here. She has noticed [tremor|current].
Her son is with her. He has been giving [Tylenol|current].
Her husband found her. He was unable to wake her and noted [vomiting|current].
She is worried about her father. He has [prostate cancer|family].
She will be started on [Lovenox|planned].
[Chemotherapy|planned] will begin on 3/4.
[Knee replacement|planned] is set for June.
Upcoming [colonoscopy|planned] on 5/3.
Ordered: [TSH|planned], [free T4|planned].
[Cellulitis|resolved] has fully healed.
Her [cough|resolved] is all better.
[Headache|current] resolves with [Tylenol|current].
No more [vomiting|negated/resolved].
Will give him [ceftriaxone|planned].
[Heparin|stopped] stopped.
[Warfarin|stopped] held. Diet resumed.
[Warfarin|stopped] was stopped and she was restarted on [Lovenox|current].
Denies [nausea|negated], [cold sore|negated], [rash|negated].
Denies [nausea|negated] or [vomiting|negated], [diarrhea|negated], [constipation|negated].
His daughter is here. She has noticed [tremor|current].
Hold [Eliquis|stopped] pending [EGD|planned].
She ruled in for [NSTEMI|current].
Like his father, he has [gout|current].
He no longer denies [chest pain|current].
Was wrongly diagnosed with [bipolar disorder|negated].
[Pneumonia|negated] was considered but excluded.
Worried she has [cancer|uncertain].
Genetic predisposition to [breast cancer|hypothetical].
Recent exposure to [influenza|other_person].
[Measles|other_person] exposure at school, now with [fever|current].
[Eliquis|current] was chosen over [warfarin|negated].
Weaning off [Levophed|current].
Missed her [mammogram|negated].
Allergies: [sulfa|allergy]. [Lisinopril|current] 10 mg daily.
[Morphine|current] causes [constipation|current].
[Nifedipine|current] is causing [flushing|current].
Allergies: [codeine|allergy] causes constipation
Do not take [atenolol|hypothetical] if you feel [faint|hypothetical].
Do not take [naproxen|negated] unless told to.
Do not take more than 4 tablets of [tramadol|current] a day.
Avoid [ibuprofen|negated], take [acetaminophen|current] instead.
He is not using his [tiotropium|current] regularly.
He does not take [aspirin|negated] regularly.
Denies missing any doses of [apixaban|current].
No changes to [losartan|current], not on [aspirin|negated].
No [pain|negated], [lethargic|current] and [hypotensive|current].
Denies feeling [anxious|negated], [restless|negated].
Not [febrile|negated], [tachycardic|negated] or [hypoxic|negated].
No [abscess|negated], [gallstones|current] incidentally noted.
[Prevnar|past] given 2018.
[Ondansetron|current] given 2015.
Hold [digoxin|current] today, then resume.
Omit one dose of [enoxaparin|current].
Completed [azithromycin|stopped], [prednisone|current] for 3 days then stop.
He is reluctant to stop [lorazepam|current].
She was able to stop [insulin|stopped].
Held all home medications except [levothyroxine|current].
Never had [back pain|current] this severe.
Neither the [nausea|current] nor the [vertigo|current] has improved.
Neither [fever|negated] nor [cough|negated] is present.
He cannot climb stairs without [angina|current].
Treated as [asthma|negated] but turned out to be [pulmonary embolism|current].
It did not prove to be [lymphoma|negated].
Allergic to [sulfa|allergy] but tolerates [furosemide|current/past].
Allergic to [wasps|allergy], carries an [EpiPen|current].
She carries a diagnosis of allergy to [codeine|allergy].
Since his wife died he has had [insomnia|current].
After her father died, her brother developed [depression|family].
FH: father had [gout|family]¶[Headache|current] since yesterday.¶Also [nausea|current].
Dad has a [cold|family] and now she has a [fever|current].
Her husband takes [Xanax|other_person] and she takes [zolpidem|current].
Her mother has [diabetes|family] and her [neuropathy|family] is bad.
Her father died when she was five of [lung cancer|family].
Lives with her son, has [dementia|current].
No [wheezing|current] except with exercise, no [fever|negated].
She had no [palpitations|current] until last night.
No operation is planned for the [aneurysm|current].
No benefit from [pregabalin|current].
He doesn't think the [buspirone|current] is helping.
Assess for [metastases|uncertain], known [melanoma|current].
She quit [metformin|current] but is back on it.
Prescribed [citalopram|negated] but never picked it up.
She has not taken her [atorvastatin|negated] in months.
She has not taken her [amlodipine|current] this morning.
FH: none¶[Cough|current] is worse.
Family history:¶[Gout|family]¶[Diabetes|family], found today in her sister¶[Stroke|family]
No acute [fracture|negated], [degenerative changes|current] throughout.
No [numbness|negated], [tingling|negated] in the feet.
No [edema|negated], [cyanosis|negated] in the extremities.
No [tenderness|negated], [swelling|negated] over the joint.
No [wheezing|negated], [rales|negated] at the bases.
XR L knee: no [fracture|negated], [osteoarthritis|current] in all three compartments.
CXR: no [pneumothorax|negated], [atelectasis|current] at both bases.
CT head: no acute [hemorrhage|negated], chronic [microvascular changes|current].
No [consolidation|negated], [emphysema|current] as before.
No [hydronephrosis|negated], 4 mm [stone|current] in the left kidney.
Abd: no [guarding|negated], [tenderness|current] over the RLQ.
No [effusion|negated], bibasilar [atelectasis|current].
No [obstruction|negated], [diverticulosis|current] without [diverticulitis|negated].
Pt resting. [Chest pain|negated/resolved] now 0/10 after [nitro|current].
[Nausea|negated] 0/10, [pain|current] 4/10.
0/10 [pain|negated] at rest.
[Headache|negated] is a zero out of ten today.
Her daughter is managing her [warfarin|current].
Son has been setting up her [metformin|current] and [lisinopril|current] in a pillbox.
Daughter is in charge of the [Eliquis|current].
Mom has been applying [hydrocortisone|current] to his [rash|current].
Wife was taught how to give [enoxaparin|current/planned].
Daughter is caring for her since her [stroke|current/past].
Stop all meds but not [prednisone|current].
Hold everything except [levothyroxine|current].
Hold [lisinopril|stopped] but not [amlodipine|current].
Continue all home meds except [metformin|stopped/negated].
Alg: [morphine|allergy]/[Demerol|allergy]
[Beta blocker|negated] is a no-go with his [asthma|current/past].
Rec'd [rituximab|past] x4 in 2016, now on [prednisone|current] 5.
We initially held his [metformin|current]; it was added back on HD3.
Prescribed [Flomax|negated/stopped] but pt says he isn't taking it.
[Gabapentin|negated/stopped] on med list, pt states she does not use this.
Wound cx MSSA ([oxacillin|generic] S, [clinda|generic] R). On [cefazolin|current].
Klebsiella, sensitive only to [meropenem|generic] and [amikacin|generic].
Her [diarrhea|resolved] has completely stopped but the [nausea|current] lingers.
Drug allergies incl [Bactrim|allergy] + [Keflex|allergy].
[Penicillin|negated/past] allergy was de-labeled after negative skin testing.
Shoot for [A1c|hypothetical] under 7.
Contraindications to [anticoagulation|negated]: recent [GI bleed|past/current].
Had a course of [Accutane|past] as a teen.
[Heparin|current] gtt paused for the line, now running again.
[Losartan|stopped] restarted on 3/2, then held again for [hyperkalemia|current].
Admits he hasn't been using his [Advair|negated/stopped].
[Jardiance|negated/stopped] - never picked up, too expensive.
Mom is here with him today. She has a history of [asthma|family] herself.
Father passed at 54. He'd had two [heart attacks|family].
Taking: [levothyroxine|current], [aspirin|current]¶Not taking: [omeprazole|negated/stopped]
[Trazodone|negated/stopped] 50 qhs -- doesn't use it.
He was supposed to be on [Plavix|negated/stopped] but hasn't been taking it for months.
[Spironolactone|current] held 2/3 for K 5.9 and reintroduced 2/6 at half dose.
Hospital course: [Xarelto|current] was stopped for the biopsy. We put her back on it the next morning.
[Tacrolimus|current] held x2 doses, then re-started at 1 mg bid.
[Amlodipine|stopped] was resumed but had to be stopped again due to [edema|current/past].
Allergy list reviewed: [sulfa|allergy] (hives), [lisinopril|allergy] (cough).
No known allergies except [codeine|allergy].
We want his [TSH|hypothetical] suppressed below 0.1.
[Thrombocytopenia|resolved], now recovered.
No [free air|negated], [constipation|current] throughout the colon.
Impression: No [DVT|negated], [Baker's cyst|current] in the popliteal fossa.
Without [infiltrate|negated], [scarring|current] at the right apex.
No [ICH|negated], diffuse cerebral [atrophy|current].
Post-op [pain|negated/resolved] is currently 0/10.
[Back pain|current] 6/10, [leg pain|negated] 0/10.
Reports 0/10 [chest pain|negated].
Parents have been alternating [Tylenol|current] and [Motrin|current] for the [fever|current].
Wife has been crushing the [Sinemet|current] into applesauce.
All meds except [Synthroid|current] and [insulin|current] were held.
OK to restart everything other than [Eliquis|stopped/negated], [Plavix|stopped/negated] and [ibuprofen|stopped/negated].
Do not stop any meds except [HCTZ|stopped].
Off all pressors except [vasopressin|current].
We stopped [vancomycin|stopped] but not [Zosyn|current], and added [azithromycin|current].
She stopped taking all but the [Prozac|current].
72M, CKD3. Allergy: [ACEi|allergy] - angioedema. Home meds [amlodipine|current], [Lasix|current].
My recommendation is [cholecystectomy|planned] this admission.
No contraindication to [Lovenox|current/planned/hypothetical].
[Heparin|current] is not contraindicated, continue.
[ASA|current] held -> resumed POD1.
Organism is [fluconazole|generic] resistant so on [micafungin|current].
Her dad was here earlier. He's on [dialysis|family] for [ESRD|family].
Allergies: see chart. [Ancef|current] 2 g given preop.
Allergies: none. [Motrin|current] prn.
Allergic rxn to [Augmentin|allergy] last yr.
Not known to be allergic to [contrast|negated].
Due to [QT prolongation|current], [Zofran|negated] is contra-indicated.
Starting [Keytruda|planned] in two weeks.
Told to hold [Farxiga|current] on sick days.
[Pain|current] 0/10 at rest, 7/10 with movement.
D/c all antihypertensives other than [metoprolol|current].
All home meds held, with the exception of [Keppra|current].
No [CP|negated], [SOB|negated] at rest.
No [fevers|negated], [chills|negated] in the last week.
c/o [pain|current] 0-2/10.
Her mother is managing her own [diabetes|family] with [insulin|family].
She is caring for her husband with [dementia|other_person].
Her sister was helped by [Lexapro|family].
Mother has been holding his [Adderall|stopped] on her own.
Not taking anything except [Tylenol|current].
Takes no medications other than [vitamin D|current].
Takes [lisinopril|current] every day except when dizzy, plus [aspirin|current].
Continue [warfarin|current] 5 mg daily except Mondays, and [digoxin|current] 0.125.
Other than [lisinopril|current], she takes [metformin|current] and [aspirin|current].
Home [lisinopril|current] and [HCTZ|current] were held on admission, then restarted.
His daughter brought him in. He has had [fevers|current] for 2 days.
Her only allergy is [erythromycin|allergy].
Desired [INR|hypothetical] range 2.5-3.5 (mech valve).
Contraindicated: [NSAIDs|negated], [ACEi|negated].
She has a contraindication for [estrogen|negated] (migraine w aura).
DM2: A1c 9. Will start him on basal [insulin|planned] and cont [metformin|current].
Will probably start [Lasix|planned/hypothetical] tomorrow; today just [albumin|current].
Med rec: [Crestor|negated/stopped] 10 (not taking - cost), [ASA|current] 81, [Plavix|current] 75
[Bupropion|negated/stopped] XL 150 mg¶  Comments: patient not taking¶[Buspar|current] 10 mg
Pt's father died in May. He had [pancreatic cancer|family]. She has had [insomnia|current] since.
DRUG SENSITIVITIES: [codeine|allergy], [Demerol|allergy].
(+) allergy [sulfa|allergy]
Ok to give [cefepime|current/planned/hypothetical], no true [cephalosporin|negated] allergy.
Surgery saw her and advises [lap chole|planned].
Recommended [flu shot|current/past], given today.
Will get him started on [Flomax|planned].
Stopped [heparin|current] at 0400 for cath, restarted at noon.
Held [Lasix|current] yesterday. Restarting today.
[Coumadin|current] was held and then was gradually restarted.
[Lithium|stopped] held. Psych does not want it restarted.
[Norco|negated/stopped] - pt no longer takes.
Sensitive: [cefazolin|generic], [Bactrim|generic]¶Resistant: [ampicillin|generic]
Allergy hx: [NSAIDs|allergy] -> bronchospasm.
Pharmacy recommends changing [Zosyn|current/stopped] to [cefepime|planned].
There is no contraindication to [surgery|planned/hypothetical/current].
[Statin|current] held due to [transaminitis|current/past/resolved]; restarted after LFTs normalized.
[Fosamax|negated/stopped] 70 mg weekly. Pt is not taking this medication.
MRI L-spine: No [cord compression|negated], multilevel [spondylosis|current].
US: no [cholecystitis|negated], [gallstones|current] in a contracted gallbladder.
No acute [infarct|negated], [encephalomalacia|current] in the right frontal lobe.
No [fx|negated], [DJD|current] at L4-5.
Ext: no [clubbing|negated], [edema|current] to the knees.
[Nausea|negated/resolved] 0/10 this am.
States [headache|negated/resolved] is now 0 out of 10.
Son manages his [insulin|current] and checks his sugars.
Daughter is keeping track of her [Coumadin|current] doses.
His wife was putting [Neosporin|current] on the [wound|current].
Mom is treating his [eczema|current] with [triamcinolone|current].
Her son is paying for the [Xarelto|current].
Daughter is a nurse and fills the pillbox with [donepezil|current] and [memantine|current].
Discontinue all sedatives but not the [melatonin|current].
Compliant with all meds except [Lasix|negated/stopped].
[Fever|resolved] has resolved but not the [rash|current].
Everything is better but not the [back pain|current].
Tolerates all antibiotics except [clindamycin|allergy].
Father is managed with [metformin|family].
Mother has been managing [depression|family] for years.
She has [nausea|current] but not [vomiting|negated].
He takes [aspirin|current] but not [Plavix|negated/stopped].
Allergies (2): [ciprofloxacin|allergy], [metronidazole|allergy]
Allx: [PCN|allergy]
Drug allergy - [Tegretol|allergy] (SJS). On [Keppra|current] 750 bid.
Will start on [Protonix|planned] 40.
Blood cx: Strep pneumo, [penicillin|generic] sensitive. De-escalate to [ampicillin|current/planned].
Pt. is a 61 y/o M. Allergies: [ASA|allergy], [ibuprofen|allergy] (wheeze). Given [Tylenol|current] 1g in triage.
Alls: [sulfa|allergy], [latex|allergy]
Severe [peanut|allergy] allergy, has [EpiPen|current].
[Lyrica|negated/stopped]: not taking, too sedating. [Tramadol|current]: taking.
Her son is managing his [diabetes|family] with [insulin|family].
His partner is battling his [cancer|other_person].
Mom is taking his [Adderall|family/current].
[Chantix|stopped] was stopped. He quit smoking but resumed after a month.
Wife is assisting, has [lupus|other_person].
Hold all meds except [Keppra|current], no [NSAIDs|negated].
Stop everything except [aspirin|current] 81 mg daily and [Lipitor|current], and discontinue [warfarin|stopped] today.
Continue all meds except [Lasix|stopped], may use [Tylenol|current/planned/hypothetical].
Resume everything except [Plavix|stopped] because he takes [warfarin|current].
Brother diagnosed with [colon cancer|family] at 45.
Father treated for [TB|family].
Mother treated the [fever|current/past] with Tylenol.
Her mother's [A1c|family] is 11.
Delirium: avoid [benzos|negated], [melatonin|current/planned] qhs
avoid [NSAIDs|negated], [tylenol|current/planned] 650 mg q6h prn
Avoid [NSAIDs|negated], [aspirin|negated], [ketorolac|negated].
[A1c|hypothetical] goal <7, [A1c|current] today 8.4
Goal [INR|hypothetical] 2-3; [INR|current] 1.4 this AM
[BP|hypothetical] goal 130/80, [BP|current] now 152/94
DVT - complete 6 mo of [anticoagulation|current] then stop.
Wife has lymphoma, he's stressed. [Chews tobacco|current], never smoked.
He never [chews tobacco|negated].
CT in 6 mo (premedicate with [prednisone|planned])
Goal [K|hypothetical] 4, [Mg|hypothetical] 2
[Albuterol|current] weaned to q4h
""".strip().splitlines()
MARK = re.compile(r"\[([^]|]+)\|([\w/]+)\]")


@pytest.mark.parametrize("case", CASES)
def test_each_marked_mention_has_its_status(nlp, fast, case):
    case = case.replace("¶", "\n")
    text = MARK.sub(r"\1", case)
    by_model, by_rule = nlp(text).mentions, fast(text).mentions
    for mark in MARK.finditer(case):
        begin = len(MARK.sub(r"\1", case[: mark.start()]))
        found = [m for m in [*by_model, *by_rule] if m.begin < begin + len(mark[1]) and begin < m.end]
        statuses = {mention.status for mention in found if mention.group != "anatomy"}
        assert statuses, mark[1]
        assert statuses <= set(mark[2].split("/")), mark[1]


def test_a_relative_far_back_in_a_long_sentence_is_not_looked_for(fast):
    """Each later sentence would search it again."""
    mentions = fast(f"Seen {'again and ' * 30}with her father. He has gout.").mentions
    assert [mention.status for mention in mentions] == ["current"]
