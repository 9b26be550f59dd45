import { SCOPES } from './scopes.ts'

export interface ManifestOptions {
  name: string
  /** The slash command, with its slash. */
  command: string
  /** Where Slack sends its requests. Without it, the app uses Socket Mode. */
  requestUrl?: string | undefined
}

const EVENTS = ['app_mention', 'message.channels', 'message.groups', 'message.im', 'message.mpim']

export function slackManifest({ name, command, requestUrl }: ManifestOptions): object {
  const requests = requestUrl ? { request_url: requestUrl } : {}
  return {
    display_information: { name },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: name, always_online: true },
      slash_commands: [
        {
          command,
          description: 'Control the agent in this conversation',
          usage_hint: 'status | stop | help',
          should_escape: false,
          ...(requestUrl && { url: requestUrl }),
        },
      ],
    },
    oauth_config: { scopes: { bot: Object.keys(SCOPES) } },
    settings: {
      event_subscriptions: { ...requests, bot_events: EVENTS },
      interactivity: { is_enabled: true, ...requests },
      socket_mode_enabled: !requestUrl,
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  }
}
