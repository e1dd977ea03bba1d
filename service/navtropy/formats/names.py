"""The names that servers, shippers and exports give each field, with the preferred ones first.

A dot leads into an object, to the first item of an array (`.0`), or to a name in a list of keys
and values. An underscore also stands for a dash, a space or nothing.
"""

from navtropy.formats.fields import Field

NAMES = {
    Field.REQUEST: "request request_line http_request",
    Field.STATUS: """
        DownstreamStatus EdgeResponseStatus sc-status status status_code http_status
        response_status response_code http.response.status_code httpRequest.status
        http.status_code""",
    Field.METHOD: """
        request.method ClientRequestMethod cs-method request_method http_method method verb
        http.request.method httpRequest.requestMethod http.method""",
    Field.TIME: """
        StartUTC EdgeStartTimestamp derived_tstamp collector_tstamp timestamp msec time_iso8601
        time_local @timestamp event_timestamp event_time date_time time original_timestamp
        occurred_at viewed_at created_at received_at sent_at timestamp(ms) start_time
        time_unix_nano start_time_unix_nano observed_time_unix_nano properties.time""",
    Field.DATE: "date date-local",
    Field.PAGE: """
        request.uri ClientRequestURI ClientRequestPath RequestPath cs-uri-stem cs-uri
        request_uri properties.url context.page.url page_url page_location url request_url uri
        properties.path context.page.path page_urlpath page_path path pathname url.original
        http.target x-envoy-origin-path properties.$current_url $current_url current_url
        properties.$pathname $pathname event_params.page_location
        event_properties.[Amplitude]_Page_Location event_properties.[Amplitude]_Page_URL
        event_properties.[Amplitude]_Page_Path url.path page.url page.path document_uri url_path
        page_name""",
    Field.QUERY: "cs-uri-query query_string args url.query url_query",
    Field.HOST: """
        request.host ClientRequestHost RequestHost x-host-header cs-host cs(Host) host http_host
        vhost server_name page_urlhost domain url.domain server.address http.host authority
        :authority properties.$host""",
    Field.USER: """
        anonymous_id domain_userid user_pseudo_id amplitude_id properties.$device_id $device_id
        user_id user.id visitor_id distinct_id properties.distinct_id $distinct_id client_id uid
        visitor customer_id username network_userid device_id session_id""",
    Field.ADDRESS: """
        request.client_ip request.remote_ip request.remote_addr ClientHost c-ip remote_addr
        client_ip remote_ip ClientAddr ip ip_address context.ip context_ip user_ipaddress
        httpRequest.remoteIp client.ip source.ip client.address http.client_ip net.peer.ip
        downstream_remote_address""",
    Field.FORWARDED: """
        request.headers.X-Forwarded-For.0 request_X-Forwarded-For RequestHeaders.x-forwarded-for
        cs(X-Forwarded-For) http_x_forwarded_for x-forwarded-for forwarded_for xff
        proxy_add_x_forwarded_for""",
    Field.AGENT: """
        request.headers.User-Agent.0 request_User-Agent ClientRequestUserAgent cs(User-Agent)
        http_user_agent user_agent context.user_agent context_user_agent agent ua
        user_agent.original httpRequest.userAgent http.user_agent cs_User_Agent
        properties.$raw_user_agent""",
    Field.COOKIES: """
        request.headers.Cookie.0 request_Cookie cs(Cookie) http_cookie cookie cookies cs_Cookie""",
    Field.PURPOSE: """
        request.headers.Sec-Purpose.0 request.headers.Purpose.0 request.headers.X-Moz.0
        request.headers.Next-Router-Prefetch.0 request_Sec-Purpose request_Purpose
        RequestHeaders.sec-purpose cs(Sec-Purpose) cs(Purpose) http_sec_purpose http_purpose
        http_x_purpose http_x_moz sec_purpose purpose request.headers.X-Sec-Purpose.0
        request_X-Sec-Purpose request_Next-Router-Prefetch http_x_sec_purpose x_sec_purpose
        http_next_router_prefetch next_router_prefetch http.request.header.sec-purpose""",
    Field.EVENT: "type event event_type event_name",
    Field.REFERRER: """
        request.headers.Referer.0 request_Referer ClientRequestReferer RequestHeaders.referer
        cs(Referer) cs(Referrer) http_referer http_referrer http.request.referrer referer
        properties.referrer context.page.referrer context_page_referrer page_referrer
        httpRequest.referer cs_Referer http.request.header.referer properties.$referrer
        $referrer event_params.page_referrer event_properties.[Amplitude]_Previous_Page_Location
        event_properties.referrer referrer_path""",
    Field.DESTINATION: """
        request.headers.Sec-Fetch-Dest.0 request_Sec-Fetch-Dest RequestHeaders.sec-fetch-dest
        cs(Sec-Fetch-Dest) http_sec_fetch_dest sec_fetch_dest http.request.header.sec-fetch-dest""",
    Field.MODE: """
        request.headers.Sec-Fetch-Mode.0 request_Sec-Fetch-Mode RequestHeaders.sec-fetch-mode
        cs(Sec-Fetch-Mode) http_sec_fetch_mode sec_fetch_mode http.request.header.sec-fetch-mode""",
    Field.CONTENT_TYPE: """
        resp_headers.Content-Type.0 downstream_Content-Type EdgeResponseContentType
        sc-content-type sc(Content-Type) sent_http_content_type response_content_type
        http.response.mime_type http.response.header.content-type""",
    Field.REQUESTED_WITH: """
        request.headers.X-Requested-With.0 request_X-Requested-With cs(X-Requested-With)
        http_x_requested_with x_requested_with""",
    Field.ACCEPT: "request.headers.Accept.0 request_Accept cs(Accept) http_accept",
    Field.CACHE_CONTROL: """
        request.headers.Cache-Control.0 request_Cache-Control cs(Cache-Control)
        http_cache_control""",
    Field.SET_COOKIE: """
        resp_headers.Set-Cookie.0 downstream_Set-Cookie sc(Set-Cookie) sent_http_set_cookie
        upstream_http_set_cookie uid_set set_cookie""",
    Field.DEVICE: """
        device.operating_system properties.$os context.os.name os_name os device.category
        properties.$device_type device_type device_category""",
    Field.BROWSER: "device.web_info.browser properties.$browser browser_name br_family",
    Field.EVENT_ID: "event_id",
    Field.ORIGINATOR: "ClientRequestSource WorkerSubrequest ParentRayID",
    Field.MESSAGE: """
        event.original log message body body.stringValue textPayload short_message line""",
    Field.PROPERTIES: "properties event_properties event_params",
    Field.FULL_URL: "httpRequest.requestUrl url.full http.url",
    Field.SCREEN: """
        properties.$screen_name event_properties.[Amplitude]_Screen_Name
        event_params.firebase_screen screen_name name properties.name""",
    Field.CODE: "code response",
    Field.CLIENT: "remote client source.address",
    Field.TRACKER_ID: "properties.$insert_id $insert_id insert_id message_id",
    Field.UUID: "uuid",
    Field.REFERRER_HOST: "referrer_domain",
    Field.EDGE: "x-edge-location x-edge-request-id x-edge-result-type",
}

NESTED_RECORDS = "message log log_processed parsed json jsonPayload _source"
"""Keys under which a shipper puts a record that it has parsed."""

SEGMENT_PREFIXES = (
    *("properties.", "event_properties.", "event_params.", "context."),
    *("sent_http_x_", "resp_headers.x_"),
)
"""Where servers and exports put a field of the site's own, such as `release`."""
