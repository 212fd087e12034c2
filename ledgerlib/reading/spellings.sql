-- name: blank
($text is null or $text in ('', '-infinity', 'NULL', 'null', '\N') or $text like '0001-01-01%')

-- name: float_text
-- Past the last whole number that a float holds exactly, it gets an exponent, and is refused.
case when isnan($value) then null
    when abs($value) >= $exact_below then printf('%E', $value)
    when $value = floor($value) then cast(cast($value as bigint) as varchar)
    else cast($value as varchar)
end

-- name: trimmed
case when regexp_full_match($text, '[!-~](.*[!-~])?') then $text
    else regexp_replace($text, '^[\s\pZ\x{FEFF}\x{200B}]+|[\s\pZ\x{FEFF}\x{200B}]+$', '', 'g')
end

-- name: untidy
($text < '!' or suffix($text, ' ') or suffix($text, chr(9)) or (strlen($text) <> length($text) and (
    $text <> nfc_normalize($text) or regexp_matches($text, '^[\pZ\pC]|[\pZ\pC]$')
)))

-- name: instant
-- Year 1 and -infinity are how drivers write a time that was never set.
make_timestamp(case when epoch_us($time) > -2208988800000000 then epoch_us($time) end)

-- name: from_millis
-- Milliseconds that would fall in the first weeks of 1970 are seconds.
make_timestamp(case
    when $count between 1000000000 and 4100000000 then $count * 1000000
    when $count between 0 and 99999999999999 then $count * 1000
end)

-- name: first_scales
-- The decimal places that the first rows need, and those that they are written with.
select max(length(rtrim(fraction, '0'))), max(length(fraction))
from (
    select nullif(split_part(unnest([$texts]), '.', 2), '') as fraction
    from (select * from $rows limit 2000)
)

-- name: shares
-- How much of a column looks like numbers, and how much like dates.
select coalesce(avg(cast(regexp_full_match($text, '-?\d[\d.,\pZ]*(E\+\d+)?') as integer)), 0),
    coalesce(avg(cast(regexp_full_match($text, '\d+[-/.]\d+[-/.]\d+([ T].*)?') as integer)), 0)
from $rows

-- name: marks
-- What the numbers show about their decimal mark: one that must be a point, one that must be a
-- comma, and ones that read both ways.
with spelt as (
    select text, regexp_full_match(text, $point) as point, regexp_full_match(text, $comma) as comma
    from (select unnest([$texts]) as text from $rows)
    where contains(text, '.') or contains(text, ',')
)
select bool_or(point and not comma), bool_or(comma and not point),
    min(text) filter (point and comma and contains(text, ',')),
    min(text) filter (point and comma and contains(text, '.'))
from spelt

-- name: number
-- A number with a point and no grouping, or null.
case when regexp_full_match($text, $plain) then $text
    when regexp_full_match($text, $spelt)
    then case when regexp_matches($text, '^[-−(]|-$') then '-' else '' end
        || replace(regexp_replace($text, $noise, '', 'g'), ',', '.')
end

-- name: rounded
-- Spreadsheets shorten a long number to 1.23457E+11, and floats end at 16 digits.
(contains(lower($text), 'e') and regexp_full_match($text, '[-+]?\d([.,]\d+)?[eE]\+?\d+')
    and try_cast(regexp_extract($text, '\d+$') as bigint) >= greatest(
        case when contains($text, 'E+') then 11 else 16 end,
        length(regexp_extract($text, '[.,](\d+)', 1)) + 1
    ))

-- name: digits
-- How many digits a number has before its point, and after it. Zero has none, even as 0E-38.
with number as (
    select lower(text) as text from (select distinct unnest([$texts]) as text from $rows)
), split as (
    select text, ltrim(split_part(text, 'e', 1), '+-0') as mantissa,
        coalesce(try_cast(split_part(text, 'e', 2) as integer), 0) as power
    from number
)
select coalesce(max(length(split_part(mantissa, '.', 1)) + power), 0),
    greatest(max(length(rtrim(split_part(mantissa, '.', 2), '0')) - power), 0),
    max_by(text, length(rtrim(split_part(mantissa, '.', 2), '0')) - power)
from split
where trim(mantissa, '.0') <> ''

-- name: readings
-- Each different text of a column, read as a time in every way that it can be. `local` is as the
-- clock showed it, and `swapped` is the same with the month before the day.
with texts as (
    select text, try_cast(text as decimal(38,6)) as number, regexp_extract(text,
        '(?i)^(?:[a-z]+day,? |(?:mon|tue|wed|thu|fri|sat|sun),? )?(.*?)'
        || '(?:[\pZT,-]+(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?)\pZ?([AP]M)?'
        || '\pZ?((?:UTC|GMT|Z)?(?:[+-]\d\d(?::?\d\d)?)?))?$',
        ['day', 'clock', 'half', 'zone']) as piece
    from (select distinct $text as text from $rows)
), pieces as (
    select text, number, piece['zone'] as zone, upper(piece['half']) as half,
        regexp_replace(piece['day'], '[\pZ,./-]+', ' ', 'g') as day,
        try_cast(replace(coalesce(nullif(piece['clock'], ''), '0:00'), ',', '.') as time) as clock
    from texts
), read as (
    select text, number, zone, case when regexp_matches(day, '\d{4}') then day end as date,
        to_microseconds(epoch_us(clock)) + to_hours(case
            when half = '' then 0 when hour(clock) not between 1 and 12 then null
            else case when half = 'PM' then 12 else 0 end - hour(clock) // 12 * 12
        end) as since_midnight
    from pieces
)
select text, number, $by_setting as given,
    case when zone <> '' then cast('2000-01-01' as timestamp) - make_timestamp(epoch_us(try_cast(
        '2000-01-01 00:00:00' || regexp_replace(zone || '+00', '^[A-Za-z]*([+-][\d:]+).*', '\1')
        as timestamptz
    ))) end as ahead,
    coalesce(
        try_strptime(case when regexp_matches(date, '^\d{4} ') then date end, '%Y %m %d'),
        try_strptime(date, ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']),
        try_strptime(case when length(date) = 8 then date end, '%Y%m%d'),
        try_strptime(case when length(date) = 14 then date end, '%Y%m%d%H%M%S'),
        try_strptime(case when length(date) = 15 then date end, '%Y%m%dT%H%M%S')
    ) + since_midnight as plain,
    try_strptime(date, '%d %m %Y') + since_midnight as day_first,
    try_strptime(date, '%m %d %Y') + since_midnight as month_first
from read

-- name: day_or_month
select bool_or(day_first is not null and month_first is null),
    bool_or(month_first is not null and day_first is null),
    min(text) filter (day_first <> month_first)
from $readings where given is null

-- name: from_count
-- Seconds, milliseconds, microseconds or nanoseconds: whichever falls between 1998 and 2099.
make_timestamp(cast(case
    when $number between 9e8 and 4.1e9 then $number * 1000000
    when $number between 9e11 and 4.1e12 then $number * 1000
    when $number between 9e14 and 4.1e15 then $number
    when $number between 9e17 and 4.1e18 then cast($number as bigint) // 1000
end as bigint))

-- name: from_serial
-- A spreadsheet counts days.
try(timestamp '1899-12-30' + to_seconds(round(cast(replace(text, ',', '.') as double) * 86400, 3)))

-- name: with_named_zone
case when text like '____-__-__ %:% %/%' then try(cast(text as timestamptz)) end

-- name: times
-- Dates with no time of day belong to no zone, so they are not moved.
with clocks as (
    select *, coalesce($local, plain, $ordered) as written from $readings
), zoned as (
    select *, bool_or(written <> date_trunc('day', written)) over () as has_clock from clocks
)
select text, coalesce(
    $absolute,
    case when year(written) between 1900 and 2999 then case
        when ahead is not null then written - ahead
        when has_clock then make_timestamp(epoch_us(timezone($zone, written)))
        else written
    end end,
    $counted
) as time
from zoned
