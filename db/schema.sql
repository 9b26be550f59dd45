-- The schema that all migrations together make, as pg_dump prints it. `npm run schema` rewrites this file.
-- The migrations in src/migrations/ say what the columns mean. pg-boss keeps its own schema, turnkeep_queue.

CREATE SCHEMA turnkeep;

CREATE FUNCTION turnkeep.conflict() RETURNS integer
    LANGUAGE plpgsql
    AS $$
begin
  raise exception 'Turnkeep decided from an outdated state, and will decide again' using errcode = 'TK001';
end $$;

CREATE TABLE turnkeep.actions (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    turn_id uuid NOT NULL,
    step integer NOT NULL,
    place integer NOT NULL,
    tool text NOT NULL,
    arguments jsonb,
    input jsonb NOT NULL,
    digest text,
    sensitive text[] DEFAULT '{}'::text[] NOT NULL,
    effect text,
    atomic boolean DEFAULT false NOT NULL,
    status text DEFAULT 'requested'::text NOT NULL,
    waiting_for text,
    deadline_at timestamp(3) with time zone,
    callback_hashes text[] DEFAULT '{}'::text[] NOT NULL,
    approver jsonb,
    attempt integer,
    tries integer DEFAULT 0 NOT NULL,
    result_seq integer,
    resolution jsonb,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    started_at timestamp(3) with time zone,
    ended_at timestamp(3) with time zone,
    mark jsonb,
    CONSTRAINT actions_check CHECK (((status = 'waiting'::text) = (waiting_for IS NOT NULL))),
    CONSTRAINT actions_check1 CHECK (((status = 'waiting'::text) = (deadline_at IS NOT NULL))),
    CONSTRAINT actions_check2 CHECK (((status = ANY (ARRAY['requested'::text, 'waiting'::text, 'approved'::text, 'running'::text])) = (ended_at IS NULL))),
    CONSTRAINT actions_status_check CHECK ((status = ANY (ARRAY['requested'::text, 'waiting'::text, 'approved'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'denied'::text, 'cancelled'::text, 'unknown'::text])))
);

CREATE TABLE turnkeep.alerts (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    kind text NOT NULL,
    target text NOT NULL,
    detail text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    closed_at timestamp(3) with time zone,
    closed_by jsonb
);

CREATE TABLE turnkeep.approvals (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    turn_id uuid NOT NULL,
    action_id uuid NOT NULL,
    why text NOT NULL,
    approvers text[] NOT NULL,
    self_approval boolean NOT NULL,
    offer jsonb,
    status text DEFAULT 'pending'::text NOT NULL,
    decided_by jsonb,
    reason text,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    expires_at timestamp(3) with time zone NOT NULL,
    closed_at timestamp(3) with time zone,
    ancestors uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    home_id uuid,
    repeats uuid[],
    consent_to text,
    CONSTRAINT approvals_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'expired'::text, 'cancelled'::text])))
);

CREATE TABLE turnkeep.arrival_bodies (
    workspace_id text NOT NULL,
    webhook_id text NOT NULL,
    body_hash text NOT NULL,
    delivery_id text NOT NULL
);

CREATE TABLE turnkeep.arrivals (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    webhook_id text NOT NULL,
    delivery_id text NOT NULL,
    status text NOT NULL,
    conversation_id uuid,
    turn_id uuid,
    item_id uuid,
    repeats integer DEFAULT 0 NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.artifacts (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    origin text NOT NULL,
    name text NOT NULL,
    media_type text NOT NULL,
    bytes integer NOT NULL,
    data bytea NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    mark jsonb
);

CREATE TABLE turnkeep.audit (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    actor jsonb NOT NULL,
    what text NOT NULL,
    target text NOT NULL,
    detail jsonb NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.calls (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    turn_id uuid NOT NULL,
    agent text NOT NULL,
    scopes text[] NOT NULL,
    day date DEFAULT ((now() AT TIME ZONE 'utc'::text))::date NOT NULL,
    purpose text NOT NULL,
    model text NOT NULL,
    status text DEFAULT 'reserved'::text NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cache_read_tokens double precision DEFAULT 0 NOT NULL,
    cost double precision,
    report json NOT NULL,
    after_seq integer NOT NULL,
    frame text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    ended_at timestamp(3) with time zone,
    payer_id uuid,
    CONSTRAINT calls_status_check CHECK ((status = ANY (ARRAY['reserved'::text, 'reported'::text, 'estimated'::text])))
);

CREATE TABLE turnkeep.configs (
    digest text NOT NULL,
    webhooks jsonb NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL,
    applied_at timestamp with time zone
);

CREATE TABLE turnkeep.connection_links (
    digest text NOT NULL,
    workspace_id text NOT NULL,
    source text NOT NULL,
    holder text NOT NULL,
    principal jsonb NOT NULL,
    sealed text,
    expires_at timestamp(3) with time zone NOT NULL
);

CREATE TABLE turnkeep.connection_requests (
    action_id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    turn_id uuid NOT NULL,
    ancestors uuid[] NOT NULL,
    source text NOT NULL,
    holder text NOT NULL,
    scopes text[] NOT NULL,
    asks integer NOT NULL,
    expires_at timestamp(3) with time zone
);

CREATE TABLE turnkeep.connections (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    source text NOT NULL,
    holder text NOT NULL,
    recipient text NOT NULL,
    sealed text,
    version uuid NOT NULL,
    scopes text[] NOT NULL,
    connected_by jsonb NOT NULL,
    connected_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    refresh_at timestamp(3) with time zone,
    refresh_claim uuid,
    refresh_node uuid,
    refresh_until timestamp(3) with time zone
);

CREATE TABLE turnkeep.conversations (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    key text NOT NULL,
    agent text NOT NULL,
    surface text NOT NULL,
    issuer text NOT NULL,
    opened_by text NOT NULL,
    thread text,
    audience text NOT NULL,
    title text,
    archived boolean DEFAULT false NOT NULL,
    expired boolean DEFAULT false NOT NULL,
    erasures integer DEFAULT 0 NOT NULL,
    last_seq integer DEFAULT 0 NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    updated_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    pins jsonb DEFAULT '{}'::jsonb NOT NULL,
    checkpoint_seq integer,
    history_after integer DEFAULT 0 NOT NULL,
    fresh_after integer DEFAULT 0 NOT NULL,
    parent_id uuid,
    home_id uuid,
    untold integer[] DEFAULT '{}'::integer[] NOT NULL,
    mark jsonb
);

CREATE TABLE turnkeep.deliveries (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    key text NOT NULL,
    line text NOT NULL,
    "position" bigint NOT NULL,
    conversation_id uuid,
    turn_id uuid,
    agent text,
    surface text NOT NULL,
    address text,
    recipient text,
    kind text NOT NULL,
    text text NOT NULL,
    parts text[],
    files uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    approval_id uuid,
    edits uuid,
    prompt_id text,
    draft jsonb,
    receipts text[] DEFAULT '{}'::text[] NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    node_id uuid,
    attempt integer DEFAULT 0 NOT NULL,
    in_doubt boolean DEFAULT false NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    error text,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp(3) with time zone,
    CONSTRAINT deliveries_status_check CHECK ((status = ANY (ARRAY['drafting'::text, 'pending'::text, 'delivered'::text, 'dead'::text, 'void'::text])))
);

ALTER TABLE turnkeep.deliveries ALTER COLUMN "position" ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME turnkeep.deliveries_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE turnkeep.documents (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    shelf_id integer NOT NULL,
    name text NOT NULL,
    characters integer NOT NULL,
    updated_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.embeddings (
    item_id uuid NOT NULL,
    shelf_id integer NOT NULL,
    model text NOT NULL,
    dimensions integer NOT NULL,
    sketch bit varying NOT NULL,
    vector real[] NOT NULL
);
ALTER TABLE ONLY turnkeep.embeddings ALTER COLUMN sketch SET STORAGE PLAIN;
ALTER TABLE ONLY turnkeep.embeddings ALTER COLUMN vector SET STORAGE EXTERNAL;

CREATE TABLE turnkeep.envelopes (
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    seq integer NOT NULL,
    turn_id uuid NOT NULL,
    source_key text,
    digest text NOT NULL,
    header jsonb NOT NULL
);

CREATE TABLE turnkeep.events (
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    seq integer NOT NULL,
    turn_id uuid,
    type text NOT NULL,
    version smallint NOT NULL,
    data jsonb NOT NULL,
    size integer NOT NULL,
    at timestamp(3) with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT events_seq_check CHECK ((seq > 0))
);

CREATE TABLE turnkeep.executor_calls (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    executor text NOT NULL,
    action_id uuid NOT NULL,
    node_id uuid NOT NULL,
    request jsonb NOT NULL,
    begun_by uuid,
    outcome jsonb,
    closed boolean DEFAULT false NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    definition text DEFAULT ''::text NOT NULL,
    assigned_to uuid
);

CREATE TABLE turnkeep.executors (
    workspace_id text NOT NULL,
    name text NOT NULL,
    tools text NOT NULL,
    instance uuid NOT NULL,
    seen_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    offered_at timestamp with time zone DEFAULT now() NOT NULL,
    has_left boolean DEFAULT false NOT NULL,
    has_room boolean DEFAULT true NOT NULL
);

CREATE TABLE turnkeep.folder_marks (
    workspace_id text NOT NULL,
    agent text NOT NULL,
    scope text NOT NULL,
    mark jsonb NOT NULL
);

CREATE TABLE turnkeep.frames (
    workspace_id text NOT NULL,
    digest text NOT NULL,
    frame json NOT NULL
);

CREATE TABLE turnkeep.grants (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    key text NOT NULL,
    tool text NOT NULL,
    input jsonb NOT NULL,
    principal jsonb NOT NULL,
    granted_by jsonb NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp(3) with time zone
);

CREATE TABLE turnkeep.heard (
    workspace_id text NOT NULL,
    surface text NOT NULL,
    channel text NOT NULL,
    message_id text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    conversation_id uuid,
    seq integer,
    edited_at timestamp(3) with time zone,
    is_unaddressed boolean DEFAULT false NOT NULL
);

CREATE TABLE turnkeep.hold (
    only_row boolean DEFAULT true NOT NULL,
    backup_at timestamp(3) with time zone NOT NULL,
    restored_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    CONSTRAINT hold_only_row_check CHECK (only_row)
);

CREATE TABLE turnkeep.identities (
    workspace_id text NOT NULL,
    issuer text NOT NULL,
    subject text NOT NULL,
    person_id uuid NOT NULL,
    not_in_groups text[]
);

CREATE TABLE turnkeep.items (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    number bigint NOT NULL,
    workspace_id text NOT NULL,
    shelf_id integer NOT NULL,
    document_id uuid,
    source jsonb,
    text text NOT NULL,
    digest text NOT NULL,
    terms text[] NOT NULL COLLATE pg_catalog."C",
    embedded_by text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    embed_after timestamp(3) with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    embed_error text,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    mark jsonb,
    CONSTRAINT items_check CHECK (((document_id IS NULL) <> (source IS NULL)))
);

ALTER TABLE turnkeep.items ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME turnkeep.items_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE turnkeep.listeners (
    workspace_id text NOT NULL,
    surface text NOT NULL,
    node_id uuid,
    status text NOT NULL,
    detail text,
    state jsonb,
    in_step_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.message_stops (
    conversation_id uuid NOT NULL,
    workspace_id text NOT NULL,
    source_id text NOT NULL
);

CREATE TABLE turnkeep.migrations (
    version integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.nodes (
    id uuid NOT NULL,
    role text NOT NULL,
    started_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    heartbeat_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    report jsonb,
    unlocked_at timestamp(3) with time zone,
    facts jsonb DEFAULT '{}'::jsonb NOT NULL
);

CREATE TABLE turnkeep.pairings (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    surface text NOT NULL,
    subject text NOT NULL,
    name text,
    address text NOT NULL,
    code text NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    decided_by jsonb,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    expires_at timestamp(3) with time zone NOT NULL,
    CONSTRAINT pairings_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'confirmed'::text, 'refused'::text])))
);

CREATE TABLE turnkeep.paused_agents (
    workspace_id text NOT NULL,
    agent text NOT NULL,
    paused_by jsonb NOT NULL,
    reason text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.people (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    disabled_at timestamp(3) with time zone,
    erasing_at timestamp(3) with time zone,
    erased_at timestamp(3) with time zone
);

CREATE TABLE turnkeep.person_timezones (
    person_id uuid NOT NULL,
    workspace_id text NOT NULL,
    timezone text NOT NULL
);

CREATE TABLE turnkeep.places (
    workspace_id text NOT NULL,
    surface text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    is_direct boolean NOT NULL,
    cursor text,
    latest text NOT NULL,
    latest_at timestamp with time zone NOT NULL,
    first_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    bot_post_at timestamp(3) with time zone
);

CREATE TABLE turnkeep.postings (
    item bigint NOT NULL,
    shelf_id integer NOT NULL,
    length integer NOT NULL,
    times integer NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE turnkeep.root_turns (
    day date NOT NULL,
    root_id uuid NOT NULL,
    workspace_id text NOT NULL,
    turns integer NOT NULL,
    told boolean DEFAULT false NOT NULL
);

CREATE TABLE turnkeep.schedule_runs (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    schedule_id uuid NOT NULL,
    due_at timestamp(3) with time zone NOT NULL,
    manual boolean DEFAULT false NOT NULL,
    status text NOT NULL,
    times integer DEFAULT 1 NOT NULL,
    detail text,
    conversation_id uuid,
    turn_id uuid,
    item_id uuid,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    ended_at timestamp(3) with time zone
);

CREATE TABLE turnkeep.schedules (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    source text NOT NULL,
    name text,
    agent text NOT NULL,
    prompt text NOT NULL,
    workflow jsonb,
    timing jsonb NOT NULL,
    missed text NOT NULL,
    overlap text NOT NULL,
    max_failures integer NOT NULL,
    principal jsonb NOT NULL,
    token_id uuid,
    audience text NOT NULL,
    issuer text NOT NULL,
    route jsonb NOT NULL,
    mandate jsonb NOT NULL,
    conversation_id uuid,
    status text NOT NULL,
    reason text,
    failures integer DEFAULT 0 NOT NULL,
    last_report text,
    next_at timestamp(3) with time zone,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    CONSTRAINT schedules_check CHECK (((status = 'active'::text) = (next_at IS NOT NULL)))
);

CREATE TABLE turnkeep.sessions (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    kind text NOT NULL,
    hash text NOT NULL,
    token_id uuid,
    proof text,
    expires_at timestamp(3) with time zone NOT NULL,
    CONSTRAINT sessions_check CHECK (((token_id IS NULL) = (proof IS NOT NULL))),
    CONSTRAINT sessions_kind_check CHECK ((kind = ANY (ARRAY['cookie'::text, 'link'::text])))
);

CREATE TABLE turnkeep.shelves (
    id integer NOT NULL,
    workspace_id text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    audience text NOT NULL,
    items integer DEFAULT 0 NOT NULL,
    length double precision DEFAULT 0 NOT NULL,
    CONSTRAINT shelves_kind_check CHECK ((kind = ANY (ARRAY['memory'::text, 'knowledge'::text])))
);

ALTER TABLE turnkeep.shelves ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME turnkeep.shelves_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE turnkeep.signals (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    route jsonb NOT NULL,
    maker jsonb NOT NULL,
    note text NOT NULL,
    at timestamp(3) with time zone,
    item_id uuid,
    status text,
    state text DEFAULT 'pending'::text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.slow_events (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    surface text NOT NULL,
    sender text,
    event jsonb NOT NULL,
    "position" double precision NOT NULL,
    node_id uuid NOT NULL,
    due_at timestamp with time zone NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.spending (
    workspace_id text NOT NULL,
    day date NOT NULL,
    scope text NOT NULL,
    tokens double precision NOT NULL,
    cost double precision NOT NULL,
    alerted boolean DEFAULT false NOT NULL
);

CREATE TABLE turnkeep.terms (
    shelf_id integer NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    items integer NOT NULL
);

CREATE TABLE turnkeep.tickets (
    hash text NOT NULL,
    workspace_id text NOT NULL,
    token_id uuid,
    expires_at timestamp(3) with time zone NOT NULL,
    session_id uuid
);

CREATE TABLE turnkeep.token_scales (
    workspace_id text NOT NULL,
    model text NOT NULL,
    low double precision NOT NULL,
    high double precision NOT NULL,
    window_tokens integer,
    window_until timestamp with time zone
);

CREATE TABLE turnkeep.tokens (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    name text NOT NULL,
    hash text NOT NULL,
    principal jsonb NOT NULL,
    agents text[],
    parent_id uuid,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    expires_at timestamp(3) with time zone,
    revoked_at timestamp(3) with time zone,
    minted_by jsonb,
    minted_with uuid,
    claims jsonb
);

CREATE TABLE turnkeep.turn_stops (
    turn_id uuid NOT NULL,
    workspace_id text NOT NULL,
    reason text NOT NULL,
    stopped_by jsonb NOT NULL
);

CREATE TABLE turnkeep.turns (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    conversation_id uuid NOT NULL,
    first_seq integer NOT NULL,
    status text DEFAULT 'queued'::text NOT NULL,
    mode text NOT NULL,
    lane text NOT NULL,
    principal jsonb NOT NULL,
    route jsonb NOT NULL,
    pending integer[] NOT NULL,
    input_bytes integer NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    started_attempt integer DEFAULT 0 NOT NULL,
    node_id uuid,
    crashes integer DEFAULT 0 NOT NULL,
    steps integer DEFAULT 0 NOT NULL,
    output_schema text,
    misfits integer DEFAULT 0 NOT NULL,
    webhooks jsonb DEFAULT '{}'::jsonb NOT NULL,
    reply_seq integer,
    error jsonb,
    merged_into uuid,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    ended_at timestamp(3) with time zone,
    token_id uuid,
    waiting_for text,
    told text[] DEFAULT '{}'::text[] NOT NULL,
    purpose text DEFAULT 'reply'::text NOT NULL,
    evidence jsonb DEFAULT '[]'::jsonb NOT NULL,
    pauses integer DEFAULT 0 NOT NULL,
    wake_at timestamp(3) with time zone,
    mandate jsonb DEFAULT '{}'::jsonb NOT NULL,
    parent_id uuid,
    handoff jsonb,
    held_until timestamp with time zone,
    barred_tools text[],
    CONSTRAINT turns_check CHECK (((status = 'running'::text) = (node_id IS NOT NULL))),
    CONSTRAINT turns_check1 CHECK (((status = ANY (ARRAY['queued'::text, 'running'::text, 'waiting'::text])) = (ended_at IS NULL))),
    CONSTRAINT turns_check2 CHECK (((status <> ALL (ARRAY['running'::text, 'waiting'::text])) OR (attempt > 0))),
    CONSTRAINT turns_check3 CHECK (((status = 'waiting'::text) = (waiting_for IS NOT NULL))),
    CONSTRAINT turns_check4 CHECK (((NOT (waiting_for IS DISTINCT FROM 'model'::text)) = (wake_at IS NOT NULL))),
    CONSTRAINT turns_purpose_check CHECK ((purpose = ANY (ARRAY['reply'::text, 'compact'::text]))),
    CONSTRAINT turns_status_check CHECK ((status = ANY (ARRAY['queued'::text, 'running'::text, 'waiting'::text, 'completed'::text, 'failed'::text, 'cancelled'::text, 'merged'::text])))
);

CREATE TABLE turnkeep.webhooks (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    workspace_id text NOT NULL,
    name text NOT NULL,
    settings jsonb NOT NULL,
    secret text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    sealed_secret text
);

CREATE TABLE turnkeep.work_changes (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    item_id uuid NOT NULL,
    workspace_id text NOT NULL,
    seq integer NOT NULL,
    what text NOT NULL,
    task text,
    detail text NOT NULL,
    record jsonb,
    actor jsonb,
    at timestamp(3) with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.work_items (
    id uuid NOT NULL,
    workspace_id text NOT NULL,
    key text,
    version integer DEFAULT 1 NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    criteria text[] NOT NULL,
    owner text NOT NULL,
    status text DEFAULT 'open'::text NOT NULL,
    stage text DEFAULT 'open'::text NOT NULL,
    audience text NOT NULL,
    issuer text NOT NULL,
    scope text NOT NULL,
    agent text,
    maker jsonb NOT NULL,
    made_by text NOT NULL,
    conversation_id uuid,
    route jsonb,
    workflow text,
    inputs jsonb NOT NULL,
    pins jsonb DEFAULT '{}'::jsonb NOT NULL,
    closing jsonb,
    last_seq integer DEFAULT 0 NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    updated_at timestamp(3) with time zone DEFAULT now() NOT NULL,
    closed_at timestamp(3) with time zone,
    mark jsonb,
    CONSTRAINT work_items_stage_check CHECK ((stage = ANY (ARRAY['open'::text, 'blocked'::text, 'review'::text])))
);

CREATE TABLE turnkeep.work_tasks (
    item_id uuid NOT NULL,
    workspace_id text NOT NULL,
    key text NOT NULL,
    place integer NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    agent text,
    depends_on text[] NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    held boolean DEFAULT false NOT NULL,
    reason text,
    output text,
    maker jsonb NOT NULL,
    step jsonb,
    retries integer NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    runs integer DEFAULT 0 NOT NULL,
    run jsonb,
    live boolean DEFAULT false NOT NULL,
    resting boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE turnkeep.workspaces (
    id text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY turnkeep.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.actions
    ADD CONSTRAINT actions_turn_id_step_place_key UNIQUE (turn_id, step, place);

ALTER TABLE ONLY turnkeep.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.arrival_bodies
    ADD CONSTRAINT arrival_bodies_pkey PRIMARY KEY (workspace_id, webhook_id, body_hash);

ALTER TABLE ONLY turnkeep.arrival_bodies
    ADD CONSTRAINT arrival_bodies_workspace_id_webhook_id_delivery_id_key UNIQUE (workspace_id, webhook_id, delivery_id);

ALTER TABLE ONLY turnkeep.arrivals
    ADD CONSTRAINT arrivals_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.arrivals
    ADD CONSTRAINT arrivals_workspace_id_webhook_id_delivery_id_key UNIQUE (workspace_id, webhook_id, delivery_id);

ALTER TABLE ONLY turnkeep.artifacts
    ADD CONSTRAINT artifacts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.configs
    ADD CONSTRAINT configs_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY turnkeep.connection_links
    ADD CONSTRAINT connection_links_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY turnkeep.connection_requests
    ADD CONSTRAINT connection_requests_pkey PRIMARY KEY (action_id);

ALTER TABLE ONLY turnkeep.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.connections
    ADD CONSTRAINT connections_workspace_id_holder_source_key UNIQUE (workspace_id, holder, source);

ALTER TABLE ONLY turnkeep.conversations
    ADD CONSTRAINT conversations_key_workspace_id_key UNIQUE (key, workspace_id);

ALTER TABLE ONLY turnkeep.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id, workspace_id);

ALTER TABLE ONLY turnkeep.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.deliveries
    ADD CONSTRAINT deliveries_workspace_id_key_key UNIQUE (workspace_id, key);

ALTER TABLE ONLY turnkeep.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.documents
    ADD CONSTRAINT documents_shelf_id_name_key UNIQUE (shelf_id, name);

ALTER TABLE ONLY turnkeep.embeddings
    ADD CONSTRAINT embeddings_pkey PRIMARY KEY (item_id);

ALTER TABLE ONLY turnkeep.envelopes
    ADD CONSTRAINT envelopes_pkey PRIMARY KEY (conversation_id, seq);

ALTER TABLE ONLY turnkeep.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (conversation_id, seq);

ALTER TABLE ONLY turnkeep.executor_calls
    ADD CONSTRAINT executor_calls_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.executors
    ADD CONSTRAINT executors_pkey PRIMARY KEY (workspace_id, name, instance);

ALTER TABLE ONLY turnkeep.folder_marks
    ADD CONSTRAINT folder_marks_pkey PRIMARY KEY (workspace_id, agent, scope);

ALTER TABLE ONLY turnkeep.frames
    ADD CONSTRAINT frames_pkey PRIMARY KEY (workspace_id, digest);

ALTER TABLE ONLY turnkeep.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.heard
    ADD CONSTRAINT heard_pkey PRIMARY KEY (workspace_id, surface, channel, message_id);

ALTER TABLE ONLY turnkeep.hold
    ADD CONSTRAINT hold_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY turnkeep.identities
    ADD CONSTRAINT identities_pkey PRIMARY KEY (workspace_id, issuer, subject);

ALTER TABLE ONLY turnkeep.items
    ADD CONSTRAINT items_number_key UNIQUE (number);

ALTER TABLE ONLY turnkeep.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.listeners
    ADD CONSTRAINT listeners_pkey PRIMARY KEY (workspace_id, surface);

ALTER TABLE ONLY turnkeep.message_stops
    ADD CONSTRAINT message_stops_pkey PRIMARY KEY (conversation_id, source_id);

ALTER TABLE ONLY turnkeep.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY turnkeep.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.pairings
    ADD CONSTRAINT pairings_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.pairings
    ADD CONSTRAINT pairings_workspace_id_surface_subject_key UNIQUE (workspace_id, surface, subject);

ALTER TABLE ONLY turnkeep.paused_agents
    ADD CONSTRAINT paused_agents_pkey PRIMARY KEY (workspace_id, agent);

ALTER TABLE ONLY turnkeep.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id, workspace_id);

ALTER TABLE ONLY turnkeep.person_timezones
    ADD CONSTRAINT person_timezones_pkey PRIMARY KEY (person_id);

ALTER TABLE ONLY turnkeep.places
    ADD CONSTRAINT places_pkey PRIMARY KEY (workspace_id, surface, channel, thread);

ALTER TABLE ONLY turnkeep.root_turns
    ADD CONSTRAINT root_turns_pkey PRIMARY KEY (day, root_id);

ALTER TABLE ONLY turnkeep.schedule_runs
    ADD CONSTRAINT schedule_runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.sessions
    ADD CONSTRAINT sessions_hash_key UNIQUE (hash);

ALTER TABLE ONLY turnkeep.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.shelves
    ADD CONSTRAINT shelves_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.shelves
    ADD CONSTRAINT shelves_workspace_id_kind_name_audience_key UNIQUE (workspace_id, kind, name, audience);

ALTER TABLE ONLY turnkeep.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.slow_events
    ADD CONSTRAINT slow_events_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (workspace_id, day, scope);

ALTER TABLE ONLY turnkeep.terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (shelf_id, term);

ALTER TABLE ONLY turnkeep.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY turnkeep.token_scales
    ADD CONSTRAINT token_scales_pkey PRIMARY KEY (workspace_id, model);

ALTER TABLE ONLY turnkeep.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);

ALTER TABLE ONLY turnkeep.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.turn_stops
    ADD CONSTRAINT turn_stops_pkey PRIMARY KEY (turn_id);

ALTER TABLE ONLY turnkeep.turns
    ADD CONSTRAINT turns_conversation_id_first_seq_key UNIQUE (conversation_id, first_seq);

ALTER TABLE ONLY turnkeep.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.webhooks
    ADD CONSTRAINT webhooks_workspace_id_name_key UNIQUE (workspace_id, name);

ALTER TABLE ONLY turnkeep.work_changes
    ADD CONSTRAINT work_changes_pkey PRIMARY KEY (item_id, seq);

ALTER TABLE ONLY turnkeep.work_items
    ADD CONSTRAINT work_items_pkey PRIMARY KEY (id);

ALTER TABLE ONLY turnkeep.work_items
    ADD CONSTRAINT work_items_workspace_id_key_key UNIQUE (workspace_id, key);

ALTER TABLE ONLY turnkeep.work_tasks
    ADD CONSTRAINT work_tasks_pkey PRIMARY KEY (item_id, key);

ALTER TABLE ONLY turnkeep.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (id);

CREATE UNIQUE INDEX accepted_once ON turnkeep.envelopes USING btree (conversation_id, source_key) WHERE (source_key IS NOT NULL);

CREATE INDEX actions_by_deadline ON turnkeep.actions USING btree (deadline_at) WHERE (deadline_at IS NOT NULL);

CREATE INDEX actions_in_doubt ON turnkeep.actions USING btree (workspace_id, digest) WHERE ((status = 'unknown'::text) OR (resolution IS NOT NULL));

CREATE INDEX actions_newest ON turnkeep.actions USING btree (workspace_id, created_at, id);

CREATE INDEX actions_of_conversation ON turnkeep.actions USING btree (conversation_id, created_at);

CREATE INDEX alerts_newest ON turnkeep.alerts USING btree (workspace_id, created_at, id);

CREATE INDEX approvals_newest ON turnkeep.approvals USING btree (workspace_id, status, created_at, id);

CREATE INDEX approvals_of_action ON turnkeep.approvals USING btree (action_id);

CREATE INDEX approvals_of_conversation ON turnkeep.approvals USING btree (conversation_id);

CREATE INDEX approvals_of_turn ON turnkeep.approvals USING btree (turn_id);

CREATE INDEX arrivals_newest ON turnkeep.arrivals USING btree (workspace_id, webhook_id, created_at, id);

CREATE INDEX artifacts_of_conversation ON turnkeep.artifacts USING btree (conversation_id, created_at, id);

CREATE INDEX audit_newest ON turnkeep.audit USING btree (workspace_id, created_at, id);

CREATE INDEX audit_of_target ON turnkeep.audit USING btree (target, created_at);

CREATE INDEX calls_of_day ON turnkeep.calls USING btree (day, workspace_id);

CREATE INDEX calls_of_payer ON turnkeep.calls USING btree (payer_id) WHERE (payer_id IS NOT NULL);

CREATE INDEX calls_of_turn ON turnkeep.calls USING btree (conversation_id, turn_id);

CREATE INDEX connection_links_of_holder ON turnkeep.connection_links USING btree (workspace_id, holder);

CREATE INDEX connection_requests_of_conversation ON turnkeep.connection_requests USING btree (conversation_id);

CREATE INDEX connection_requests_of_turn ON turnkeep.connection_requests USING btree (turn_id);

CREATE INDEX connection_requests_open ON turnkeep.connection_requests USING btree (workspace_id, holder) WHERE (expires_at IS NOT NULL);

CREATE INDEX conversations_expired ON turnkeep.conversations USING btree (id) WHERE expired;

CREATE INDEX conversations_of_audience ON turnkeep.conversations USING btree (audience) WHERE (audience <> 'workspace'::text);

CREATE INDEX conversations_of_parent ON turnkeep.conversations USING btree (parent_id) WHERE (parent_id IS NOT NULL);

CREATE INDEX conversations_recent ON turnkeep.conversations USING btree (workspace_id, updated_at, id) WHERE (NOT expired);

CREATE INDEX deliveries_in_line ON turnkeep.deliveries USING btree (line, "position") WHERE (status = 'pending'::text);

CREATE INDEX deliveries_newest ON turnkeep.deliveries USING btree (workspace_id, created_at, id);

CREATE INDEX deliveries_of_approval ON turnkeep.deliveries USING btree (approval_id) WHERE (approval_id IS NOT NULL);

CREATE INDEX deliveries_of_turn ON turnkeep.deliveries USING btree (turn_id);

CREATE INDEX deliveries_on_show ON turnkeep.deliveries USING btree (workspace_id, surface) WHERE (prompt_id IS NOT NULL);

CREATE INDEX deliveries_undone ON turnkeep.deliveries USING btree (workspace_id, surface) WHERE (status = ANY (ARRAY['pending'::text, 'dead'::text]));

CREATE INDEX documents_newest ON turnkeep.documents USING btree (workspace_id, updated_at, id);

CREATE INDEX embeddings_of_shelf ON turnkeep.embeddings USING btree (shelf_id);

CREATE INDEX executor_calls_open ON turnkeep.executor_calls USING btree (workspace_id, executor, created_at);

CREATE INDEX grants_of_conversation ON turnkeep.grants USING btree (conversation_id);

CREATE INDEX heard_by_age ON turnkeep.heard USING btree (created_at);

CREATE INDEX identities_of_person ON turnkeep.identities USING btree (person_id);

CREATE INDEX items_to_embed ON turnkeep.items USING btree (embedded_by, embed_after);

CREATE INDEX memories_newest ON turnkeep.items USING btree (shelf_id, created_at, id) WHERE (document_id IS NULL);

CREATE UNIQUE INDEX one_live_turn ON turnkeep.turns USING btree (conversation_id) WHERE ((attempt > 0) AND (ended_at IS NULL));

CREATE UNIQUE INDEX one_of_each_memory ON turnkeep.items USING btree (shelf_id, digest) WHERE (document_id IS NULL);

CREATE UNIQUE INDEX one_of_each_passage ON turnkeep.items USING btree (document_id, digest) WHERE (document_id IS NOT NULL);

CREATE UNIQUE INDEX one_open_alert ON turnkeep.alerts USING btree (workspace_id, kind, target) WHERE (closed_at IS NULL);

CREATE UNIQUE INDEX one_pending_approval ON turnkeep.approvals USING btree (action_id) WHERE (status = 'pending'::text);

CREATE UNIQUE INDEX one_schedule_per_entry ON turnkeep.schedules USING btree (workspace_id, source, name) WHERE (source = ANY (ARRAY['config'::text, 'heartbeat'::text]));

CREATE UNIQUE INDEX one_standing_grant ON turnkeep.grants USING btree (workspace_id, key) WHERE (revoked_at IS NULL);

CREATE INDEX pairings_newest ON turnkeep.pairings USING btree (workspace_id, created_at, id);

CREATE INDEX people_being_erased ON turnkeep.people USING btree (erasing_at) WHERE ((erasing_at IS NOT NULL) AND (erased_at IS NULL));

CREATE INDEX people_newest ON turnkeep.people USING btree (workspace_id, created_at, id);

CREATE INDEX places_ahead ON turnkeep.places USING btree (workspace_id, surface) WHERE (cursor IS DISTINCT FROM latest);

CREATE INDEX places_recent ON turnkeep.places USING btree (workspace_id, surface, updated_at);

CREATE UNIQUE INDEX postings_of_term ON turnkeep.postings USING btree (shelf_id, term, length, item DESC) INCLUDE (times);

CREATE INDEX run_of_item ON turnkeep.schedule_runs USING btree (item_id) WHERE (item_id IS NOT NULL);

CREATE INDEX runs_of_schedule ON turnkeep.schedule_runs USING btree (schedule_id, due_at, id);

CREATE INDEX schedules_due ON turnkeep.schedules USING btree (next_at) WHERE (next_at IS NOT NULL);

CREATE INDEX schedules_newest ON turnkeep.schedules USING btree (workspace_id, created_at, id);

CREATE INDEX sessions_by_expiry ON turnkeep.sessions USING btree (expires_at);

CREATE INDEX signals_of_conversation ON turnkeep.signals USING btree (conversation_id, created_at, id);

CREATE INDEX signals_of_item ON turnkeep.signals USING btree (item_id) WHERE (state = 'pending'::text);

CREATE INDEX tickets_by_expiry ON turnkeep.tickets USING btree (expires_at);

CREATE INDEX tokens_newest ON turnkeep.tokens USING btree (workspace_id, created_at, id);

CREATE INDEX tokens_of_parent ON turnkeep.tokens USING btree (parent_id) WHERE (parent_id IS NOT NULL);

CREATE INDEX turns_by_wake ON turnkeep.turns USING btree (wake_at) WHERE (wake_at IS NOT NULL);

CREATE INDEX turns_ended ON turnkeep.turns USING btree (workspace_id, ended_at) WHERE (ended_at IS NOT NULL);

CREATE INDEX turns_of_node ON turnkeep.turns USING btree (node_id) WHERE (node_id IS NOT NULL);

CREATE INDEX turns_of_parent ON turnkeep.turns USING btree (parent_id) WHERE (parent_id IS NOT NULL);

CREATE INDEX turns_open ON turnkeep.turns USING btree (conversation_id, first_seq) WHERE (ended_at IS NULL);

CREATE INDEX turns_queued ON turnkeep.turns USING btree (created_at) WHERE (status = 'queued'::text);

CREATE INDEX work_items_closed ON turnkeep.work_items USING btree (workspace_id, closed_at, id) WHERE (closed_at IS NOT NULL);

CREATE INDEX work_items_newest ON turnkeep.work_items USING btree (workspace_id, created_at, id);

CREATE INDEX work_items_unclosed ON turnkeep.work_items USING btree (workspace_id, scope) WHERE (closed_at IS NULL);

CREATE INDEX work_tasks_live ON turnkeep.work_tasks USING btree (workspace_id) WHERE live;

CREATE INDEX work_tasks_ready ON turnkeep.work_tasks USING btree (workspace_id, created_at) WHERE ((status = 'ready'::text) AND (agent IS NOT NULL));

ALTER TABLE ONLY turnkeep.actions
    ADD CONSTRAINT actions_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.actions
    ADD CONSTRAINT actions_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES turnkeep.turns(id);

ALTER TABLE ONLY turnkeep.alerts
    ADD CONSTRAINT alerts_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.approvals
    ADD CONSTRAINT approvals_action_id_fkey FOREIGN KEY (action_id) REFERENCES turnkeep.actions(id);

ALTER TABLE ONLY turnkeep.approvals
    ADD CONSTRAINT approvals_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.approvals
    ADD CONSTRAINT approvals_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES turnkeep.turns(id);

ALTER TABLE ONLY turnkeep.arrival_bodies
    ADD CONSTRAINT arrival_bodies_workspace_id_webhook_id_delivery_id_fkey FOREIGN KEY (workspace_id, webhook_id, delivery_id) REFERENCES turnkeep.arrivals(workspace_id, webhook_id, delivery_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;

ALTER TABLE ONLY turnkeep.arrivals
    ADD CONSTRAINT arrivals_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.artifacts
    ADD CONSTRAINT artifacts_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.audit
    ADD CONSTRAINT audit_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.calls
    ADD CONSTRAINT calls_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.connection_links
    ADD CONSTRAINT connection_links_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.connection_requests
    ADD CONSTRAINT connection_requests_action_id_fkey FOREIGN KEY (action_id) REFERENCES turnkeep.actions(id);

ALTER TABLE ONLY turnkeep.connection_requests
    ADD CONSTRAINT connection_requests_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.connection_requests
    ADD CONSTRAINT connection_requests_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES turnkeep.turns(id);

ALTER TABLE ONLY turnkeep.connections
    ADD CONSTRAINT connections_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.conversations
    ADD CONSTRAINT conversations_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.deliveries
    ADD CONSTRAINT deliveries_approval_id_fkey FOREIGN KEY (approval_id) REFERENCES turnkeep.approvals(id);

ALTER TABLE ONLY turnkeep.deliveries
    ADD CONSTRAINT deliveries_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES turnkeep.turns(id);

ALTER TABLE ONLY turnkeep.documents
    ADD CONSTRAINT documents_shelf_id_fkey FOREIGN KEY (shelf_id) REFERENCES turnkeep.shelves(id);

ALTER TABLE ONLY turnkeep.embeddings
    ADD CONSTRAINT embeddings_item_id_fkey FOREIGN KEY (item_id) REFERENCES turnkeep.items(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.envelopes
    ADD CONSTRAINT envelopes_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.events
    ADD CONSTRAINT events_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.folder_marks
    ADD CONSTRAINT folder_marks_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.frames
    ADD CONSTRAINT frames_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.grants
    ADD CONSTRAINT grants_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.heard
    ADD CONSTRAINT heard_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.identities
    ADD CONSTRAINT identities_person_id_workspace_id_fkey FOREIGN KEY (person_id, workspace_id) REFERENCES turnkeep.people(id, workspace_id);

ALTER TABLE ONLY turnkeep.items
    ADD CONSTRAINT items_document_id_fkey FOREIGN KEY (document_id) REFERENCES turnkeep.documents(id);

ALTER TABLE ONLY turnkeep.items
    ADD CONSTRAINT items_shelf_id_fkey FOREIGN KEY (shelf_id) REFERENCES turnkeep.shelves(id);

ALTER TABLE ONLY turnkeep.listeners
    ADD CONSTRAINT listeners_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.message_stops
    ADD CONSTRAINT message_stops_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.pairings
    ADD CONSTRAINT pairings_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.paused_agents
    ADD CONSTRAINT paused_agents_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.people
    ADD CONSTRAINT people_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.person_timezones
    ADD CONSTRAINT person_timezones_person_id_workspace_id_fkey FOREIGN KEY (person_id, workspace_id) REFERENCES turnkeep.people(id, workspace_id);

ALTER TABLE ONLY turnkeep.places
    ADD CONSTRAINT places_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.schedule_runs
    ADD CONSTRAINT schedule_runs_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES turnkeep.schedules(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.schedules
    ADD CONSTRAINT schedules_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES turnkeep.tokens(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.sessions
    ADD CONSTRAINT sessions_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.shelves
    ADD CONSTRAINT shelves_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.signals
    ADD CONSTRAINT signals_item_id_fkey FOREIGN KEY (item_id) REFERENCES turnkeep.work_items(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.slow_events
    ADD CONSTRAINT slow_events_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.spending
    ADD CONSTRAINT spending_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.tickets
    ADD CONSTRAINT tickets_session_id_fkey FOREIGN KEY (session_id) REFERENCES turnkeep.sessions(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.tickets
    ADD CONSTRAINT tickets_token_id_fkey FOREIGN KEY (token_id) REFERENCES turnkeep.tokens(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.tickets
    ADD CONSTRAINT tickets_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.tokens
    ADD CONSTRAINT tokens_parent_id_fkey FOREIGN KEY (parent_id) REFERENCES turnkeep.tokens(id);

ALTER TABLE ONLY turnkeep.tokens
    ADD CONSTRAINT tokens_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.turn_stops
    ADD CONSTRAINT turn_stops_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES turnkeep.turns(id);

ALTER TABLE ONLY turnkeep.turns
    ADD CONSTRAINT turns_conversation_id_workspace_id_fkey FOREIGN KEY (conversation_id, workspace_id) REFERENCES turnkeep.conversations(id, workspace_id);

ALTER TABLE ONLY turnkeep.webhooks
    ADD CONSTRAINT webhooks_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES turnkeep.workspaces(id);

ALTER TABLE ONLY turnkeep.work_changes
    ADD CONSTRAINT work_changes_item_id_fkey FOREIGN KEY (item_id) REFERENCES turnkeep.work_items(id) ON DELETE CASCADE;

ALTER TABLE ONLY turnkeep.work_tasks
    ADD CONSTRAINT work_tasks_item_id_fkey FOREIGN KEY (item_id) REFERENCES turnkeep.work_items(id) ON DELETE CASCADE;
