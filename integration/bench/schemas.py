"""Five invented databases with known foreign keys, each in a different naming style.

They measure `combwise joins` on schemas that its rules were not tuned on, so do not tune on them.

A table is `NAME ROWS COLUMN=SPEC ...`, continued on indented lines, and comes after its parents.
A SPEC ending in `?` is nullable:

    seq:FIRST, gaps:FIRST   a counter; the same with some rows deleted
    uuid, code:PATTERN      unique text; in a pattern, # is a digit and @ a letter
    list:A,B  pick:A,B      each value once; any of them
    int:LOW:HIGH  num:HIGH  a whole number; an amount
    date, text              a day; a few words
    ref:TABLE.COLUMN        a foreign key, with some parents more popular than others
    one:TABLE.COLUMN        a one-to-one foreign key
    link:TABLE.COLUMN       a foreign key; a table's link columns are unique together
"""

import csv
import random
import re
import string
import uuid
from datetime import date, timedelta
from pathlib import Path

ForeignKey = tuple[str, str, str, str]
Table = dict[str, list[str]]

SCHEMAS = {
    # Table-prefixed columns.
    "hospital": """
department 9 dep_id=seq:1 dep_name=text dep_floor=int:0:6 dep_cost_centre=code:####
ward 24 wrd_id=seq:1 wrd_dep_id=ref:department.dep_id wrd_name=text wrd_beds=int:4:24
insurer 6 ins_id=seq:1 ins_name=text ins_payment_days=pick:14,30,60
physician 140 phy_id=gaps:100 phy_dep_id=ref:department.dep_id phy_licence_no=code:@######
    phy_supervisor_id=ref:physician.phy_id? phy_years_practised=int:1:40
patient 3000 pat_id=gaps:1 pat_ins_id=ref:insurer.ins_id? pat_national_id=code:#########
    pat_primary_physician=ref:physician.phy_id? pat_born=date pat_height_cm=int:120:205
patient_history 1800 his_pat_id=one:patient.pat_id his_smoker=pick:0,1 his_operations=int:0:7
    his_notes=text?
diagnosis 220 dia_code=code:@##.# dia_title=text dia_severity=int:1:5
admission 7000 adm_id=seq:1 adm_pat_id=ref:patient.pat_id adm_wrd_id=ref:ward.wrd_id
    adm_attending_id=ref:physician.phy_id adm_referred_by=ref:physician.phy_id? adm_date=date
    adm_nights=int:1:21 adm_triage_level=int:1:5 adm_claim_id=int:500000:900000?
admission_diagnosis 11000 adi_adm_id=link:admission.adm_id adi_dia_code=link:diagnosis.dia_code
    adi_rank=int:1:4
drug 310 drg_id=seq:1 drg_name=text drg_pack_size=int:1:100 drg_price=num:400
prescription 12000 prs_id=seq:1 prs_adm_id=ref:admission.adm_id prs_drg_id=ref:drug.drg_id
    prs_phy_id=ref:physician.phy_id prs_doses_per_day=int:1:6 prs_days=int:1:30
""",
    # PascalCase tables, camelCase columns.
    "university": """
Faculty 7 facultyId=seq:1 facultyName=text foundedYear=int:1850:2005
Building 18 buildingId=seq:1 buildingName=text floorCount=int:1:9
Room 260 roomId=seq:1 buildingId=ref:Building.buildingId roomNumber=int:1:120 seats=int:8:250
Term 12 termId=seq:1 startsOn=date teachingWeeks=int:10:14
Instructor 320 instructorId=gaps:1 facultyId=ref:Faculty.facultyId officeRoomId=ref:Room.roomId?
    payrollId=code:###### weeklyHours=int:4:40
Student 5000 studentId=gaps:20001 majorFacultyId=ref:Faculty.facultyId? yearOfStudy=int:1:5
    advisorId=ref:Instructor.instructorId? entryTermId=ref:Term.termId creditsEarned=int:0:240
StudentCard 4200 cardId=seq:1 studentId=one:Student.studentId chipId=uuid reissueCount=int:0:3
Course 450 courseId=seq:1 facultyId=ref:Faculty.facultyId courseCode=code:@@@### title=text
    prerequisiteId=ref:Course.courseId? credits=int:1:12
CourseSection 1600 sectionId=seq:1 courseId=ref:Course.courseId termId=ref:Term.termId
    taughtBy=ref:Instructor.instructorId roomId=ref:Room.roomId? capacity=int:10:200
    dayOfWeek=int:1:5 portalGroupId=int:70000:99000?
Enrollment 20000 studentId=link:Student.studentId sectionId=link:CourseSection.sectionId
    enrolledOn=date finalMark=int:0:100? absences=int:0:12
""",
    # Plural tables with a bare id.
    "tracker": """
plans 4 id=seq:1 name=list:free,team,business,enterprise max_seats=list:3,25,200,5000
companies 150 id=gaps:1 plan_id=ref:plans.id name=text billing_id=code:bil_@@##@@## seats=int:1:90
users 1900 id=gaps:1 company_id=ref:companies.id invited_by_id=ref:users.id? login=code:@@@@@##
    sign_in_count=int:0:600 created_at=date
preferences 1300 id=seq:1 user_id=one:users.id theme=pick:light,dark page_size=pick:10,25,50
projects 520 id=gaps:1 company_id=ref:companies.id owner_id=ref:users.id name=text stars=int:0:60
statuses 5 id=seq:1 name=list:new,open,blocked,done,closed position=list:1,2,3,4,5
categories 14 id=seq:1 name=text
milestones 700 id=seq:1 project_id=ref:projects.id title=text due_on=date? progress=int:0:100
tickets 9000 id=gaps:1 project_id=ref:projects.id status_id=ref:statuses.id author_id=ref:users.id
    assignee_id=ref:users.id? category_id=ref:categories.id? milestone_id=ref:milestones.id?
    parent_id=ref:tickets.id? title=text priority=int:1:4 points=int:1:13? comments_count=int:0:30
    external_id=int:1000:60000?
comments 16000 id=seq:1 ticket_id=ref:tickets.id user_id=ref:users.id body=text likes=int:0:9
labels 60 id=seq:1 name=text colour=code:@#@#@#
labels_tickets 8000 label_id=link:labels.id ticket_id=link:tickets.id
""",
    # Text keys and UUIDs.
    "aviation": """
currency 6 code=list:EUR,USD,GBP,JPY,CHF,CAD name=text minor_units=pick:0,2
country 45 iso_code=code:@@ name=text currency=ref:currency.code dial_prefix=int:1:99
airport 280 iata=code:@@@ icao=code:@@@@ country_code=ref:country.iso_code runways=int:1:5
    elevation_m=int:0:2400
airline 30 designator=code:@@ name=text hub=ref:airport.iata parent_airline=ref:airline.designator?
aircraft_type 11 type_code=code:@### engines=pick:2,4 max_seats=int:70:520
aircraft 400 registration=code:@-@@@@ type_code=ref:aircraft_type.type_code age_years=int:0:28
    operator=ref:airline.designator serial_no=code:#####
flight 6000 flight_uuid=uuid airline_code=ref:airline.designator origin=ref:airport.iata
    destination=ref:airport.iata diverted_to=ref:airport.iata? tail_number=ref:aircraft.registration
    departs_on=date gate=int:1:60 delay_minutes=int:0:180 trace_id=uuid
passenger 5000 passenger_guid=uuid nationality=ref:country.iso_code loyalty_id=code:@@#######?
booking 12000 locator=code:@@#@@# passenger_guid=ref:passenger.passenger_guid bags=int:0:3
    flight_ref=ref:flight.flight_uuid fare=num:1500 fare_currency=ref:currency.code payment_id=uuid
boarding_pass 9500 booking_locator=one:booking.locator seat_row=int:1:45 boarding_group=int:1:6
codeshare 2500 flight_uuid=link:flight.flight_uuid marketing_carrier=link:airline.designator
    flight_number=int:1:9999
""",
    # Terse upper-case abbreviations.
    "insurance": """
RGN 8 RGN_CD=seq:1 RGN_DSC=text TAX_PCT=int:2:12
BRNCH 42 BR_NO=gaps:10 RGN_CD=ref:RGN.RGN_CD BR_NM=text STF_CNT=int:3:45
AGT_MST 380 AGT_NO=gaps:1000 BR_NO=ref:BRNCH.BR_NO SUPV_AGT_NO=ref:AGT_MST.AGT_NO? COMM_PCT=int:1:15
INSD_MST 4000 INSD_NBR=gaps:1 TAX_ID=code:######### BRTH_DT=date DEP_CNT=int:0:6 RSK_SCR=int:1:99
PROD_TYP 5 PROD_CD=list:AU,HM,LF,TR,MR PROD_DSC=text MAX_TRM=int:1:30
POL_MST 6500 POL_NO=code:P####### HLDR_NBR=ref:INSD_MST.INSD_NBR PROD_CD=ref:PROD_TYP.PROD_CD
    WRT_AGT=ref:AGT_MST.AGT_NO ISS_BR=ref:BRNCH.BR_NO PRV_POL_NO=ref:POL_MST.POL_NO? EFF_DT=date
    TRM_MTHS=pick:6,12,24,36 PREM_AMT=num:4000 BTCH_ID=int:1:900
POL_EXT 2600 POL_NO=one:POL_MST.POL_NO NCD_YRS=int:0:9 RMK_TXT=text?
CVG_TYP 16 CVG_CD=seq:1 CVG_DSC=text WAIT_DYS=int:0:30
POL_CVG 13000 POL_NO=link:POL_MST.POL_NO CVG_CD=link:CVG_TYP.CVG_CD LMT_AMT=num:90000
CLM_STS 4 STS_CD=list:O,P,C,R STS_DSC=text
CLM_HDR 3200 CLM_NO=seq:500001 POL_NBR=ref:POL_MST.POL_NO CLMNT_NBR=ref:INSD_MST.INSD_NBR?
    CLM_STS=ref:CLM_STS.STS_CD CVG_CD=ref:CVG_TYP.CVG_CD LOSS_DT=date INJ_CNT=int:0:4
    OPN_DYS=int:1:365
CLM_PMT 5200 PMT_ID=seq:1 CLM_NO=ref:CLM_HDR.CLM_NO PMT_SEQ=int:1:5 PMT_AMT=num:20000
    CHK_NO=code:###### GL_ACCT=pick:4100,4110,4200
""",
}

WORDS = ["north", "general", "main", "open", "review", "annual", "light", "central", "basic", "new"]
ALPHABETS = {"#": string.digits, "@": string.ascii_uppercase}
REFERENCES = ("ref", "one", "link")


def _codes(rng: random.Random, pattern: str, rows: int) -> list[str]:
    codes: dict[str, None] = {}
    while len(codes) < rows:
        codes["".join(rng.choice(ALPHABETS.get(mark, mark)) for mark in pattern)] = None
    return list(codes)


def _value(rng: random.Random, kind: str, argument: str) -> str:
    if kind == "uuid":
        return str(uuid.UUID(int=rng.getrandbits(128), version=4))
    if kind == "pick":
        return rng.choice(argument.split(","))
    if kind == "int":
        low, high = argument.split(":")
        return str(rng.randint(int(low), int(high)))
    if kind == "num":
        return f"{rng.uniform(1, int(argument)):.2f}"
    if kind == "date":
        return str(date(2015, 1, 1) + timedelta(days=rng.randrange(3650)))
    if kind == "text":
        return " ".join(rng.choices(WORDS, k=rng.randint(2, 5)))
    raise ValueError(f"unknown column kind: {kind}")


def _own_values(rng: random.Random, kind: str, argument: str, rows: int) -> list[str]:
    if kind in ("seq", "gaps"):
        first = int(argument)
        span = rows if kind == "seq" else rows + rows // 8
        return [str(key) for key in sorted(rng.sample(range(first, first + span), rows))]
    if kind == "code":
        return _codes(rng, argument, rows)
    if kind == "list":
        return argument.split(",")
    return [_value(rng, kind, argument) for _ in range(rows)]


def _references(rng: random.Random, kind: str, keys: list[str], rows: int, own: bool) -> list[str]:
    if kind == "one":
        return rng.sample(keys, rows)
    if own:  # A row refers to an earlier one, so that there are no cycles.
        return [rng.choice(keys[:row]) if row else "" for row in range(rows)]
    return rng.choices(keys, [rng.lognormvariate(0, 1) for _ in keys], k=rows)


def _write_schema(name: str, directory: Path) -> set[ForeignKey]:
    rng = random.Random(name)
    tables: dict[str, Table] = {}
    foreign_keys: set[ForeignKey] = set()
    directory.mkdir(parents=True, exist_ok=True)
    for definition in re.split(r"\n(?=\S)", SCHEMAS[name].strip()):
        table_name, count, *columns = definition.split()
        table = tables[table_name] = {}
        links = []
        for declaration in columns:
            column, spec = declaration.split("=")
            kind, _, argument = spec.removesuffix("?").partition(":")
            if kind in REFERENCES:
                parent, key = argument.split(".")
                foreign_keys.add((table_name, column, parent, key))
                keys = tables[parent][key]
                values = _references(rng, kind, keys, int(count), parent == table_name)
            else:
                values = _own_values(rng, kind, argument, int(count))
            if spec.endswith("?"):
                null_share = rng.uniform(0.05, 0.7)
                values = ["" if rng.random() < null_share else value for value in values]
            if kind == "link":
                links.append(values)
            table[column] = values
        rows = list(zip(*table.values(), strict=True))
        if links:
            rows = list(dict(zip(zip(*links, strict=True), rows, strict=True)).values())
        with (directory / f"{table_name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([tuple(table), *rows])
    return foreign_keys


def write_schemas(directory: Path) -> dict[str, set[ForeignKey]]:
    """Write directory/SCHEMA/TABLE.csv and return each schema's foreign keys.

    A key is (child table, child column, parent table, parent column).
    """
    return {name: _write_schema(name, directory / name) for name in SCHEMAS}
