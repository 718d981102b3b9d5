-- +goose Up

-- The old and new values of an edit, or the settings of an approval.
ALTER TABLE events ADD COLUMN details jsonb;

-- Until now every edit withdrew the approval, so one that stands was given for the spec as it is.
UPDATE windows SET control = control || jsonb_build_object('approved', spec)
WHERE finish_time IS NULL AND control ? 'approval';

UPDATE windows w SET status = status || '{"needsApproval": true}'
WHERE finish_time IS NULL
  AND EXISTS (SELECT FROM shares s WHERE s.window_id = w.id AND s.data ? 'needsApproval' AND NOT s.data ? 'finished');
